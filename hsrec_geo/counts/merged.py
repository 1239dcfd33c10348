"""The counts of a log whose users are dealt among several holders."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from hsrec_geo.counts import people
from hsrec_geo.counts.candidates import distinct_items
from hsrec_geo.counts.entries import Entries
from hsrec_geo.counts.log import END
from hsrec_geo.counts.neighbours import Neighbours
from hsrec_geo.counts.tallies import LogTallies, Tallies


class MergedTallies(Tallies):
    """Adds up what each holder counts. No event leaves its holder.

    The counts are those of the whole log, but for two things. Each holder reads an equal part of a
    popular item's `people.OCCURRENCES`, and has its own `leaders`, all of which count.

    Args:
        own: The tallies of one holder, whose events set the clock.
        ask: Given the name of a method of `LogTallies` and its arguments, the others' answers.
        ends: The time of each other holder's last event.
    """

    def __init__(self, own: LogTallies, ask: Callable[..., list[Any]], ends: list[int]) -> None:
        self.half_lives, self.reach, self.num_items = own.half_lives, own.reach, own.num_items
        self._own, self._ask, self._holders = own, ask, len(ends) + 1
        self._times = np.append(own.times, max(own.times[-1], *ends))
        self._table = lru_cache(2)(self._neighbours)

    @property
    def times(self) -> np.ndarray:
        return self._times

    def decayed(self, items: np.ndarray, now: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        counts, totals = zip(*self._all("decayed", items, now), strict=True)
        return np.sum(counts, 0), np.sum(totals, 0)

    def events(self, items: np.ndarray, until: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        events, repeats, first = np.stack(self._all("events", items, until), axis=1)
        first = np.where(events > 0, first, END).min(0) * events.any(0)
        return events.sum(0), repeats.sum(0), first

    def trending(self, now: np.ndarray) -> np.ndarray:
        return distinct_items(self._all("trending", now))

    def people(self, until: int) -> Neighbours:
        return self._table(until)

    def _neighbours(self, until: int) -> Neighbours:
        def nearby(items: np.ndarray) -> Entries:
            return Entries.joined(self._all("nearby", items, until, self._holders)).summed()

        return people.table(nearby, self.events(np.arange(self.num_items), until)[0], self.reach)

    def _all(self, method: str, *arguments: Any) -> list[Any]:
        return [getattr(self._own, method)(*arguments), *self._ask(method, *arguments)]
