"""The counts of a log, together with those of the events that were observed since."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from hsrec_geo.counts import people
from hsrec_geo.counts.entries import Entries, Grid, cells, places, spans, sums
from hsrec_geo.counts.log import END, Log
from hsrec_geo.counts.tallies import LogTallies, Tallies
from hsrec_geo.counts.trend import LEADERS, SPANS, decay, leaders
from hsrec_geo.counts.words import Words


@dataclass(frozen=True)
class Counts:
    """What everyone has done, and what items' words have in common. It never changes.

    Attributes:
        logged: The counts of the log.
        words: The catalogue's text.
        events: ``[2, D]``, the item and the time of each observed target event.
        pairs: ``[3, P]``, the source, the neighbour and the time of each pair with such an event,
            in the order of the sources.
        values: ``[3, P]``, what it adds to each channel of `people`.
    """

    logged: Tallies
    words: Words
    events: np.ndarray
    pairs: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, logged: Tallies, words: Words) -> Self:
        """Counts without observed events."""
        nothing = np.empty((3, 0), np.int64)
        return cls(logged, words, nothing[:2], nothing, nothing.astype(np.float32))

    @property
    def log(self) -> Log:
        """The logged events themselves."""
        assert isinstance(self.logged, LogTallies), "a summary holds no events"
        return self.logged.log

    def observing(self, histories: Log, fresh: np.ndarray, time: np.ndarray) -> Self:
        """Counts that also hold the events at the places `fresh` of some histories."""
        place, other, value = people.pairs(histories, fresh, END, self.logged.reach)
        # A pair of two fresh events is met from both of them.
        once = ~np.isin(other, fresh) | (other < fresh[place])
        place, other, value = place[once], other[once], value[:, once]
        own, theirs, when = histories.item[fresh[place]], histories.item[other], time[place]
        added = np.stack([histories.item[fresh], time])[:, histories.target[fresh]]
        pairs = np.hstack([self.pairs, [own, theirs, when], [theirs, own, when]])
        values = np.hstack([self.values, value, value[[1, 0, 2]]])
        order = pairs[0].argsort(kind="stable")
        pairs, values = pairs.take(order, axis=1), values.take(order, axis=1)
        return replace(self, events=np.hstack([self.events, added]), pairs=pairs, values=values)

    def latest(self, until: np.ndarray) -> np.ndarray:
        """The time of the latest event up to each of `until`, or that time if there is none."""
        if until.min(initial=END) >= self._newest > -END:
            return np.full(until.shape, self._newest)
        latest: Any = -END
        for times in filter(len, (self.logged.times, self._times)):
            count = times.searchsorted(until, "right")
            latest = np.where(count, np.maximum(latest, times[count - 1]), latest)
        return np.where(latest > -END, latest, until)

    def decayed(self, items: np.ndarray, now: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The counts ``[H, R, N]`` of `items` at the times `now` ``[R]``, and of all ``[H, R]``."""
        counts, total = self.logged.decayed(items, now)
        for rows, item, age in self._observed(now):
            distinct, group = np.unique(item, return_inverse=True)
            added = sums(group, decay(age, self.logged.half_lives), len(distinct) + 1)
            place = np.searchsorted(distinct, items[rows])
            place[np.append(distinct, -1)[place] != items[rows]] = -1
            counts[:, rows] += added[:, place]
            total[:, rows] += added.sum(1, keepdims=True)
        return counts, total

    def trending(self, now: np.ndarray) -> np.ndarray:
        """``[R, K]``, the items with the most events shortly before `now`, padded with -1."""
        logged = self.logged.trending(now)
        if not self.events.size:
            return logged
        observed = np.full((len(now), len(SPANS) * LEADERS), -1)
        for rows, item, _ in self._observed(now):
            observed[rows] = leaders(item)
        return np.hstack([logged, observed])

    def neighbours(self, items: np.ndarray, until: int) -> Grid:
        """Those of `items` ``[N]``, by what people did up to `until`.

        Observed pairs add to the logged neighbours, and bring at most as many further ones.
        """
        found, (source, other, time) = self.logged.people(until)(items), self.pairs
        if not len(source):
            return found
        row, pair = spans(source.searchsorted(items), source.searchsorted(items, "right"))
        row, pair = row[timely := time[pair] <= until], pair[timely]
        if not len(pair):
            return found
        shape = len(items), self.logged.num_items + 1
        added = Entries(row, other[pair], self.values.take(pair, 1), shape).summed()
        held = cells(found.item.astype(np.int64), shape[1]).ravel()
        place = places(held, added.cell, math.prod(shape))
        new = place < 0
        found.value.reshape(len(found.value), -1)[:, place[~new]] += added.value[:, ~new]
        return Grid.beside(found, added.best(added.value.sum(0) * new, 4 * self.logged.reach))

    @cached_property
    def memo(self) -> dict[str, Any]:
        """What the terms have worked out from these counts, for later requests."""
        return {}

    @cached_property
    def _newest(self) -> int:
        return max(int(x[-1]) if len(x) else -END for x in (self.logged.times, self._times))

    @cached_property
    def _times(self) -> np.ndarray:
        return np.sort(self.events[1])

    def _observed(self, now: np.ndarray) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each distinct time: its rows, and the items and ages of the events until then."""
        if not self.events.size:
            return []
        (item, time), moments = self.events, set(now.tolist())
        return [(now == at, item[time <= at], at - time[time <= at]) for at in moments]

    def summary(self, pairs: bool) -> dict[str, np.ndarray]:
        """The arrays of a `Summary` of all events. Without `pairs`, no item has neighbours."""
        items, now = np.arange(self.logged.num_items), self.latest(np.array([END]))
        counts, totals = self.decayed(items[None], now)
        sources = items if pairs else items[:0]
        table = self.neighbours(sources, END)
        best = (-table.value.sum(0)).argsort(kind="stable")[:, : 8 * self.logged.reach]
        return {
            "time": now,
            "counts": counts[:, 0],
            "totals": totals,
            "events": np.stack(self.logged.events(items, END)),
            "leaders": self.trending(now),
            "neighbours": np.take_along_axis(table.item, best, 1),
            "values": np.take_along_axis(table.value, best[None], 2),
        }
