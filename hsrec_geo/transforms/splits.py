"""Ways to hold events out of training."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from itertools import pairwise
from typing import Any, TypeVar, cast

import torch
from torch import Tensor

from hsrec_geo.data import Corpus, Interactions
from hsrec_geo.data.slices import user_slices

Masks = tuple[Tensor, Tensor, Tensor]

SESSIONS = "sessions"
PER_USER = ("last-step", "last-event", "80-10-10", "for-use")

Marking = TypeVar("Marking", bound=Callable[..., Tensor | Masks])

_NEVER = torch.iinfo(torch.long).max
_MOST_HELD_BACK = 100_000


@dataclass(frozen=True, eq=False, repr=False)
class Split:
    """A corpus, and three masks over its ``INTERACT`` edges.

    In ``valid`` and in ``test``, each marked event is a target. Its history is never empty, and
    ends where `unseen` begins or, with `every_prefix`, where its basket does.

    Attributes:
        data: The whole corpus, held-out events included.
        name: The protocol.
        train: The events to learn from, of any type: a prefix of each user's history.
        valid: The targets that decide when to stop.
        test: The targets to report on.
    """

    data: Corpus
    name: str
    train: Tensor
    valid: Tensor
    test: Tensor

    @property
    def whole_steps(self) -> bool:
        """Whether the protocol holds out only whole orders and timestamps.

        A given split has no rule to go by, so its masks decide.
        """
        if self.name != "given":
            return self.name not in ("last-event", "80-10-10")
        events = self.data.interactions
        hidden = torch.stack([unseen(events, self.valid), unseen(events, self.test)])
        return not (hidden.diff() & (events.step.diff() == 0)).any()

    @cached_property
    def in_order(self) -> bool:
        """Whether training, validation and test follow each other, by times or by the rows."""
        if (
            self.name in PER_USER
            or not (self.data.timed or self.every_prefix)
            or not self.valid.any()
        ):
            return False
        time, masks = self.data.interactions.time.numpy(), (self.train, self.valid, self.test)
        parts = (time[mask.numpy()] for mask in masks if mask.any())
        return all(earlier.max() < later.min() for earlier, later in pairwise(parts))

    @property
    def by_clock(self) -> bool:
        """Whether they do so by real times."""
        return self.data.timed and self.in_order

    @property
    def every_prefix(self) -> bool:
        """Whether each marked basket is a case of its own, with all that came before as history."""
        return self.name == SESSIONS

    @cached_property
    def before_test(self) -> Tensor:
        """The events that a model may learn before it is tested."""
        events = self.data.interactions
        if self.by_clock and self.test.any():
            return events.time < events.time[self.test].min()
        if self.every_prefix:
            return ~torch.isin(events.user, events.user[self.test])
        return ~unseen(events, self.test)

    def __repr__(self) -> str:
        train, valid, test = (int(mask.sum()) for mask in (self.train, self.valid, self.test))
        return f"Split({self.name!r}, train={train:,}, valid={valid:,}, test={test:,})"


def by_users(mark: Marking) -> Marking:
    """Marks a few users at a time, for a function of events and masks that looks at each alone."""

    @wraps(mark)
    def sliced(events: Interactions, *masks: Tensor) -> Any:
        spans = user_slices(events.user.numpy())
        parts: list[Any] = [mark(events[own], *(x[own] for x in masks)) for own in spans]
        if isinstance(parts[0], Tensor):
            return torch.cat(parts)
        return tuple(map(torch.cat, zip(*parts, strict=True)))

    return cast(Marking, sliced)


def for_use(corpus: Corpus, seed: int = 0, share: float = 0.1, most: int = 2_000) -> Split:
    """Holds back only what early stopping needs: the last step of a tenth of the users.

    They are at most 2,000, and the test set is empty. If no user has two steps, an event will do.
    """
    events = corpus.interactions
    unit = validation_unit(events)
    last = _last(events, unit, events.target)
    eligible = events.user[events.target & (unit < last)].unique_consecutive()
    count = min(math.ceil(share * len(corpus.users)), most)
    order = torch.randperm(len(eligible), generator=torch.Generator().manual_seed(seed))
    chosen = torch.isin(events.user, eligible[order[:count]])
    train = ~chosen | (unit < last)
    if not _has_sequence(events, train):
        train.fill_(True)  # No sequence would be left to learn from.
    valid = ~train & events.target & (unit == last)
    return Split(corpus, "for-use", train, valid, torch.zeros_like(valid))


def latest(corpus: Corpus, among: Tensor, seed: int = 0) -> Split:
    """Holds back the latest of the events that `among` marks, to validate on and to learn last.

    With times they are a tenth of all events, by one clock, and at most 100,000. Without, or if
    that leaves too little on either side, they are the last baskets of up to half of the users.
    """
    events, nothing = corpus.interactions, torch.zeros_like(among)
    count = min(len(events) // 10, _MOST_HELD_BACK, int(among.count_nonzero()))
    if corpus.timed and count:
        train = events.time < _ranked_times(events, among, [-count])[0]
        valid = _first_step(events, ~train & among)
        if valid.any() and 2 * train.count_nonzero() > len(events) and _has_sequence(events, train):
            return Split(corpus, "latest", train, valid, nothing)
    split = for_use(corpus, seed, share=0.5, most=_MOST_HELD_BACK // 20)
    late = torch.isin(events.user, events.user[split.valid & among])
    return Split(corpus, "for-use", split.train | ~late, split.valid & late, nothing)


def validation_unit(events: Interactions) -> Tensor:
    """Numbers what is held back whole: steps or, if no user has two with a target, events."""
    user, step = events.user[events.target], events.step[events.target]
    return (
        events.step if ((user.diff() == 0) & (step.diff() > 0)).any() else torch.arange(len(events))
    )


@by_users
def unseen(events: Interactions, held_out: Tensor) -> Tensor:
    """Marks what a model may not see when it predicts the targets that `held_out` marks.

    That is all from the start of the step of a user's first such target, since a view at the time
    of a purchase gives it away. Only if that step has earlier targets is it cut in two.
    """
    place = torch.arange(len(events))
    first, step = _first(events, place, held_out), _first(events, events.step, held_out)
    divided = _first(events, place, events.target & (events.step == step)) < first
    return torch.where(divided, place >= first, events.step >= step)


@by_users
def _last_step(events: Interactions) -> Masks:
    return _last_two(events, events.step)


@by_users
def _last_event(events: Interactions) -> Masks:
    return _last_two(events, torch.arange(len(events)))


def _last_two(events: Interactions, unit: Tensor) -> Masks:
    """Holds out the last two units with a target, of each user who has three."""
    test = _last(events, unit, events.target)
    valid = _last(events, unit, events.target & (unit < test))
    long_enough = _first(events, unit, events.target) < valid
    held_out = long_enough & events.target
    return ~long_enough | (unit < valid), held_out & (unit == valid), held_out & (unit == test)


@by_users
def _by_shares(events: Interactions) -> Masks:
    """Holds out two tenths of the targets, rounded down but not to 0, of users who have three."""
    counted = events.target.cumsum(0)
    last = _last(events, counted, events.target)
    targets = last - _first(events, counted, events.target) + 1
    tenth = (last - counted) // (targets // 10).clamp(min=1)
    held_out = events.target & (targets >= 3)
    valid, test = held_out & (tenth == 1), held_out & (tenth == 0)
    return ~unseen(events, valid), valid, test


def _global_time(events: Interactions) -> Masks:
    count = int(events.target.count_nonzero())
    valid_from, test_from = _ranked_times(events, events.target, [count * 8 // 10, count * 9 // 10])
    train, late = events.time < valid_from, events.time >= test_from
    return train, _first_step(events, ~train & ~late), _first_step(events, late)


def _ranked_times(events: Interactions, among: Tensor, places: list[int]) -> list[int]:
    """The times at these places, were the marked events sorted by time."""
    times = events.time.numpy()[among.numpy()]
    times.partition(places)
    return times[places].tolist()


def _has_sequence(events: Interactions, train: Tensor) -> bool:
    """Whether any user has two training events, which begin a history and so are neighbours."""
    return bool((train[1:] & train[:-1] & (events.user[1:] == events.user[:-1])).any())


@by_users
def _first_step(events: Interactions, period: Tensor) -> Tensor:
    """Marks the targets of each user's first basket in a period that has a history."""
    has_history = events.step > _first(events, events.step, torch.ones_like(events.target))
    candidates = period & events.target & has_history
    return candidates & (events.step == _first(events, events.step, candidates))


def _first(events: Interactions, values: Tensor, among: Tensor) -> Tensor:
    """Gives each event the least value among its user's marked events."""
    user = events.user - events.user[:1]
    least = values.new_full((int(user[-1]) + 1 if len(user) else 0,), _NEVER)
    return least.scatter_reduce_(0, user[among], values[among], "amin")[user]


def _last(events: Interactions, values: Tensor, among: Tensor) -> Tensor:
    return -_first(events, -values, among)


SPLITS: dict[str, Callable[[Interactions], Masks]] = {
    "last-step": _last_step,
    "last-event": _last_event,
    "global-time": _global_time,
    "80-10-10": _by_shares,
}
