"""The term `trend`: how much everyone has chosen an item lately, and how new it is."""

from functools import cached_property
from typing import ClassVar

import numpy as np

from hsrec_geo.counts.terms.base import CountTerm, log_hours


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
        counts, now = self.request.counts, self.now[:, None]
        count, total = counts.decayed(items, self.now)
        events, repeats, first = counts.logged.events(items, now)
        values = np.empty((self.width, *items.shape), np.float32)
        values[:6], values[14] = count[:-1], events - repeats
        np.multiply(count[:-1], 1000 / (total[:-1, :, None] + 1), out=values[6:12])
        values[12:14] = 0
        np.log1p(values, out=values)
        values *= 0.5
        values[12], values[13] = log_hours(now - first) * (events > 0), 2 * repeats / (events + 5)
        return values

    def candidates(self) -> np.ndarray:
        return self.request.counts.trending(self.now)
