"""The split of session-based recommendation: whole sessions, each asked at every prefix."""

import torch
from torch import Tensor
from torch_geometric.utils import scatter

from hsrec_geo.data import Corpus, Interactions
from hsrec_geo.data.parts import TEST, VALID
from hsrec_geo.transforms.splits import SESSIONS, Split

_MOST_VALID = 10_000


def session_split(corpus: Corpus) -> Split:
    """Holds out whole users, and marks each of their targets that has a history.

    The test sessions are those of a given test part, or else the tenth that begin last. The
    validation sessions are given too, or else the last tenth of the others, at most 10,000. With
    times, a session is cut where a later part begins.
    """
    events = corpus.interactions
    start = scatter(events.time, events.user, reduce="min")[events.user]
    opens = events.user.diff(prepend=events.user[:1] - 1) != 0

    def part(number: int, among: Tensor, most: int) -> Tensor:
        if events.part is not None and (events.part == number).any():
            return torch.isin(events.user, events.user[events.part == number]) & among
        starts = start[opens & among]
        count = min(max(1, len(starts) // 10), most, len(starts))
        return among & (start >= starts.topk(count).values[-1]) if count else among

    test = part(TEST, torch.ones_like(opens), len(events))
    valid = part(VALID, ~test, _MOST_VALID)
    train = ~test & ~valid
    if corpus.timed and events.part is None:
        valid, train = _before(events, valid, test), _before(events, train, valid | test)
    asked = events.target & (events.time > start)
    return Split(corpus, SESSIONS, train, valid & asked, test & asked)


def _before(events: Interactions, earlier: Tensor, later: Tensor) -> Tensor:
    return earlier & (events.time < events.time[later].min())
