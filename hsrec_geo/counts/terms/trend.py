"""The term `trend`: how much everyone has chosen an item lately, and how new it is."""

from functools import cached_property

import numpy as np

from hsrec_geo.counts.terms.base import CountTerm, log_hours


class TrendTerm(CountTerm):
    """Reads the counts as of the last event before the request, so a pause in the log ages none.

    Its values are the counts at six half-lives, their shares of all items' counts, the item's age,
    the share of its events that were repeats, and its number of users.
    """

    width = 15

    @cached_property
    def now(self) -> np.ndarray:
        return self.request.counts.latest(np.minimum(self.request.now, self.request.until))

    def values(self, items: np.ndarray) -> np.ndarray:
        counts, now = self.request.counts, self.now[:, None]
        count, total = (part[:-1] for part in counts.decayed(items, self.now))
        share = np.log1p(count * (1000 / (total[..., None] + 1))) / 2
        events, repeats, first = counts.logged.events(items, now)
        age = log_hours(now - first) * (events > 0)
        rest = [age, 2 * repeats / (events + 5), np.log1p(events - repeats) / 2]
        return np.concatenate([np.log1p(count) / 2, share, rest], dtype=np.float32)

    def candidates(self) -> np.ndarray:
        return self.request.counts.trending(self.now)
