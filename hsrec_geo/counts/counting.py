"""How a model counts the events of a corpus."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from hsrec_geo.counts.counts import Counts
from hsrec_geo.counts.log import Log
from hsrec_geo.counts.people import REACH
from hsrec_geo.counts.tallies import LogTallies, Summary
from hsrec_geo.counts.words import Words
from hsrec_geo.data import EventArrays, Records
from hsrec_geo.data.merging import DAY

_SHARES = 4.0 ** -np.arange(1.5, 7, 1.25)
_UNTIMED_SHARES = 2.0 ** -np.arange(1, 6)


@dataclass(frozen=True)
class Counting:
    """The settings of `Counts`.

    Attributes:
        period: The log's length in days. With 0, each history is spread over one day instead, so
            that "lately" means late in a history.
        half_life: One more half-life, in days. 0 is none.
        ordered: Whether the order within a basket counts, so that each event is a step.
        reach: How many events on either side of one make pairs with it.
    """

    period: float
    half_life: float
    ordered: bool
    reach: int = REACH

    @property
    def half_lives(self) -> np.ndarray:
        """In nanoseconds: none, five shares of the period, and `half_life`."""
        shares = self.period * _SHARES if self.period else _UNTIMED_SHARES
        days = np.array([0, *shares, self.half_life])
        return np.where(days > 0, days * DAY, np.inf)

    def log(self, events: EventArrays, num_items: int) -> Log:
        """The events as they are counted."""
        step = np.arange(len(events)) if self.ordered else events.step
        return Log(events.user, events.item, events.time, step, events.target, num_items)

    def counts(
        self,
        corpus: Records,
        events: EventArrays,
        known_items: int,
        summary: Mapping[str, np.ndarray] | None = None,
    ) -> Counts:
        """The counts of some events of a corpus, or those of a `summary` of events that are gone.

        `known_items` is as for `Words`.
        """
        size, words = len(corpus.items), Words(corpus.titles, corpus.texts, known_items)
        if summary:
            return Counts.of(Summary(summary, self.half_lives, size, self.reach), words)
        return Counts.of(self.tallies(events, size, corpus.timed), words)

    def tallies(self, events: EventArrays, num_items: int, timed: bool) -> LogTallies:
        """Those of some events, whose times are real if they are `timed`."""
        log = self.log(events, num_items)
        if not timed and not self.period:
            first = log.step[np.searchsorted(log.user, log.user)]
            last = log.step[np.searchsorted(log.user, log.user, side="right") - 1]
            share = (log.step - first + 1) / (last - first + 2)
            log = replace(log, time=(DAY * share).astype(np.int64))
        return LogTallies(log, self.half_lives, self.reach)
