"""The counts of a corpus."""

from collections.abc import Mapping

import numpy as np

from hsrec_geo.counts import Counts, Log
from hsrec_geo.counts.tallies import LogTallies, Summary
from hsrec_geo.counts.words import Words
from hsrec_geo.data import Corpus, Interactions
from hsrec_geo.data.merging import DAY

_SHARES = 4.0 ** -np.arange(1.5, 7, 1.25)
_UNTIMED_SHARES = 2.0 ** -np.arange(1, 6)


def half_lives(period: float, half_life: float) -> np.ndarray:
    """In nanoseconds: none, five shares of a log's `period`, and `half_life`. Both are in days."""
    days = np.array([0, *(period * _SHARES if period else _UNTIMED_SHARES), half_life])
    return np.where(days > 0, days * DAY, np.inf)


def as_log(events: Interactions, num_items: int) -> Log:
    """The same events, as arrays."""
    columns = events.user, events.item, events.time, events.step, events.target
    user, item, time, step, target = (column.numpy() for column in columns)
    return Log(user, item, time, step, target, num_items)


def counts_of(
    corpus: Corpus,
    events: Interactions,
    lives: np.ndarray,
    known_items: int,
    summary: Mapping[str, np.ndarray] | None = None,
) -> Counts:
    """The counts of some events of a corpus.

    Without times or a period, each history is spread over a day: "lately" is late in a history.

    Args:
        corpus: The catalogue.
        events: Those that count.
        lives: What `half_lives` returned.
        known_items: As for `Words`.
        summary: The counts of events that are no longer held. They then stand in for `events`.
    """
    log, words = as_log(events, len(corpus.items)), Words(corpus.titles, corpus.texts, known_items)
    if summary:
        return Counts.of(Summary(summary, lives, len(corpus.items)), words)
    if not corpus.timed and lives[1] == _UNTIMED_SHARES[0] * DAY:
        first = log.step[np.searchsorted(log.user, log.user)]
        last = log.step[np.searchsorted(log.user, log.user, side="right") - 1]
        time = (DAY * ((log.step - first + 1) / (last - first + 2))).astype(np.int64)
        log = Log(log.user, log.item, time, log.step, log.target, log.num_items)
    return Counts.of(LogTallies(log, lives), words)
