"""The term `trend`: how much everyone has chosen an item lately, and how new it is."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from hsrec_geo.counts.terms.base import CountTerm, log_hours

_MOST_KEPT = 2**17
"""The values of a larger catalogue would keep one request waiting too long."""


@dataclass
class _Moment:
    """What requests at one `time` share. All items get `values` once as many were `asked` for."""

    time: int
    asked: int = 0
    values: np.ndarray | None = None
    leaders: np.ndarray | None = None


class TrendTerm(CountTerm):
    """Reads the counts as of the last event before the request, so a pause in the log ages none.

    Its values are the counts at six half-lives, their shares of all items' counts, the item's age,
    the share of its events that were repeats, and its number of users.
    """

    width = 15
    prior: ClassVar = {6: 0.3, 7: 0.3, 8: 0.3}  # Three of the shares.

    @cached_property
    def now(self) -> np.ndarray:
        return self.request.counts.latest(np.minimum(self.request.now, self.request.until))

    def values(self, items: np.ndarray) -> np.ndarray:
        kept, size = self._kept, self.request.shape[1]
        if kept is None:
            return self._values(items, self.now)
        if kept.values is None:
            kept.asked += items.size
            if kept.asked < size or size > _MOST_KEPT:
                return self._values(items, self.now)
            kept.values = self._values(np.arange(size)[None], self.now[:1])[:, 0]
        return kept.values.take(items, axis=1)

    def candidates(self) -> np.ndarray:
        counts, kept = self.request.counts, self._kept
        if kept is None:
            return counts.trending(self.now)
        if kept.leaders is None:
            kept.leaders = counts.trending(self.now[:1])
        return kept.leaders.repeat(len(self.now), axis=0)

    @cached_property
    def _kept(self) -> _Moment | None:
        """What is known of the time of these requests, if they share one."""
        memo, (time, *others) = self.request.counts.memo, set(self.now.tolist())
        if others:
            return None
        if (kept := memo.get("trend")) is None or kept.time != time:
            kept = memo["trend"] = _Moment(time)
        return kept

    def _values(self, items: np.ndarray, time: np.ndarray) -> np.ndarray:
        counts, now = self.request.counts, time[:, None]
        count, total = counts.decayed(items, time)
        events, repeats, first = counts.logged.events(items, now)
        values = np.empty((self.width, *items.shape), np.float32)
        values[:6], values[14] = count[:-1], events - repeats
        np.multiply(count[:-1], 1000 / (total[:-1, :, None] + 1), out=values[6:12])
        values[12:14] = 0
        np.log1p(values, out=values)
        values *= 0.5
        values[12], values[13] = log_hours(now - first) * (events > 0), 2 * repeats / (events + 5)
        return values
