"""The counts of logged events: from the events themselves, or from a summary that names no one."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any, Protocol

import numpy as np

from hsrec_geo.counts import people
from hsrec_geo.counts.entries import Entries, Grid
from hsrec_geo.counts.log import Log
from hsrec_geo.counts.neighbours import Neighbours
from hsrec_geo.counts.people import REACH
from hsrec_geo.counts.trend import SPANS, decay, leaders, running_counts

_STRIDE = 64
"""The list of trending items as of a past time is renewed after this many events."""


class Tallies(Protocol):
    """What the terms ask of a log.

    Attributes:
        half_lives: ``[H]``, in the unit of the times. Infinity gives plain counts.
        num_items: Size of the catalogue.
        reach: How many events on either side of one make pairs with it.
    """

    half_lives: np.ndarray
    reach: int
    num_items: int

    @property
    def times(self) -> np.ndarray:
        """The times at which the counts change, in order."""

    def decayed(self, items: np.ndarray, now: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The target events ``[H, R, N]`` of `items` at `now` ``[R]``, and of all ``[H, R]``."""

    def events(self, items: np.ndarray, until: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each item's events up to `until`, the repeats among them, and the time of its first."""

    def trending(self, now: np.ndarray) -> np.ndarray:
        """``[R, K]``, the `leaders` up to `now` ``[R]``."""

    def people(self, until: int) -> Neighbours:
        """The neighbours that the events up to `until` give each item."""


class LogTallies(Tallies):
    """Counts as of any time. Each index is built when it is first needed."""

    def __init__(self, log: Log, half_lives: np.ndarray, reach: int = REACH) -> None:
        self.reach = reach
        self.log, self.half_lives, self.num_items = log, half_lives, log.num_items
        self._people: dict[int, Neighbours] = {}
        self._leaders: dict[int, np.ndarray] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.log, self.half_lives, self.reach)

    @property
    def times(self) -> np.ndarray:
        return self.log.times

    def decayed(self, items: np.ndarray, now: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        (time, counts), (times, totals), log = self._by_item, self._in_all, self.log
        end, last = log.ends(items, now[:, None]), log.before(now) - 1
        end = np.where(end > log.ptr[items], end - 1, -1)
        own = counts.take(end, axis=1) * decay(now[:, None] - time[end], self.half_lives)
        return own, totals.take(last, axis=1) * decay(now - times[last], self.half_lives)

    def events(self, items: np.ndarray, until: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        start, end = self.log.ptr[items], self.log.ends(items, until)
        return end - start, self._repeats[end] - self._repeats[start], self._by_item[0][start]

    def trending(self, now: np.ndarray) -> np.ndarray:
        log, size = self.log, len(self.log)
        ends = [end if end == size else end - end % _STRIDE for end in log.before(now).tolist()]
        for end in set(ends) - self._leaders.keys():
            self._leaders[end] = leaders(log.item[log.by_time[max(0, end - SPANS[-1]) : end]])
        return np.array([self._leaders[end] for end in ends])

    def people(self, until: int) -> Neighbours:
        count, tables = int(self.log.before(until)), self._people
        if count not in tables:  # The whole log's table stays, and the one before this.
            kept = {
                key: tables[key] for key in (len(self.log), *list(tables)[-1:]) if key in tables
            }
            events = self.log.ends(np.arange(self.num_items), until) - self.log.ptr[:-1]
            table = people.table(partial(self.nearby, until=until), events, self.reach)
            self._people = tables = kept | {count: table}
        return tables[count]

    def nearby(self, items: np.ndarray, until: int, logs: int = 1) -> Entries:
        """What `people` chooses from, or this log's part of that, if it is one of several."""
        return people.nearby(self.log, items, until, self.reach, -(-people.OCCURRENCES // logs))

    @cached_property
    def _by_item(self) -> tuple[np.ndarray, np.ndarray]:
        log, order = self.log, self.log.by_item
        counts = running_counts(
            log.time[order], log.target[order], log.item[order], self.half_lives
        )
        return np.append(log.time[order], 0), counts

    @cached_property
    def _in_all(self) -> tuple[np.ndarray, np.ndarray]:
        log, one = self.log, np.zeros(len(self.log), np.int8)
        totals = running_counts(log.times, log.target[log.by_time], one, self.half_lives)
        return np.append(log.times, 0), totals

    @cached_property
    def _repeats(self) -> np.ndarray:
        """``[E + 1]``, how many of the events before each in `by_item` were a user's repeats."""
        log = self.log
        order = (log.user << 32 | log.item).argsort(kind="stable")
        again = np.zeros(len(log), bool)
        again[order[1:]] = (np.diff(log.item[order]) == 0) & (np.diff(log.user[order]) == 0)
        return np.append(0, again[log.by_item].cumsum())


class Summary(Tallies):
    """The counts as of a log's end, for each item and pair of items.

    Args:
        arrays: What `Counts.summary` returned. Items that came later have no counts.
        half_lives: Those that it was made with.
        num_items: Size of the catalogue.
        reach: As it was made with.
    """

    def __init__(
        self,
        arrays: Mapping[str, np.ndarray],
        half_lives: np.ndarray,
        num_items: int,
        reach: int = REACH,
    ) -> None:
        self.reach = reach
        self.arrays, self.half_lives, self.num_items = arrays, half_lives, num_items

    @property
    def times(self) -> np.ndarray:
        return self.arrays["time"]

    def decayed(self, items: np.ndarray, now: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        left = decay(now - self.times, self.half_lives)
        return self._of("counts", items) * left[..., None], self.arrays["totals"] * left

    def events(self, items: np.ndarray, until: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        events, repeats, first = self._of("events", items)
        return events, repeats, first

    def trending(self, now: np.ndarray) -> np.ndarray:
        return self.arrays["leaders"].repeat(len(now), axis=0)

    def people(self, until: int) -> Neighbours:
        return self._table

    @cached_property
    def _table(self) -> Neighbours:
        return Neighbours.of(Grid(self.arrays["neighbours"], self.arrays["values"]), self.num_items)

    def _of(self, name: str, items: np.ndarray) -> np.ndarray:
        table = self.arrays[name]
        return table.take(items, axis=1, mode="clip") * (items < table.shape[1])
