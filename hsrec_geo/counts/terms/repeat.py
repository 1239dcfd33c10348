"""The term `repeat`: how often and how lately the user chose an item, over their whole history."""

from functools import cached_property

import numpy as np

from hsrec_geo.counts import Entries
from hsrec_geo.counts.entries import sums
from hsrec_geo.counts.terms.base import CountTerm, log_hours

_DAY = 86_400 * 10**9
_DECAYS = np.array([[0.5], [0.85], [0.97]], np.float32)


class RepeatTerm(CountTerm):
    """Counts the baskets with an item, and sets the time since the last against the usual gap."""

    width, context_width = 13, 4

    @cached_property
    def found(self) -> Entries:
        """For each of a user's items, the number of baskets with it and then the other values."""
        request = self.request
        place = request.own.places(request.row, request.item)
        chosen = place == np.arange(len(place))
        own, size, row = (chosen.cumsum() - 1)[place], int(chosen.sum()), request.row[chosen]

        # Several lines of one item in a basket count once.
        event = np.flatnonzero(request.target)
        event = event[np.unique(own[event] << 32 | request.basket[event], return_index=True)[1]]
        group, ago, age = (
            own[event],
            request.ago[event],
            (request.now[request.row] - request.time)[event],
        )
        timed = request.timed[request.row[event]]
        turn = (age % (7 * _DAY)).astype(np.float32) * np.float32(2 * np.pi / _DAY)
        rhythm = np.exp(3 * np.cos([turn, turn / 7]) - 3) * request.present[request.row[event]]
        count, *decayed, daily, weekly = sums(
            group, np.vstack([np.ones_like(ago), _DECAYS**ago, rhythm]), size
        )
        viewed = np.bincount(own, 0.85**request.ago * ~request.target, size)

        first, last = (
            np.searchsorted(group, np.arange(size), side).astype(np.int64)
            for side in ("left", "right")
        )
        had, ago, age = count > 0, np.append(ago, 0), np.append(age * timed, 0)
        since, idle = ago[last - 1] * had, age[last - 1] * had
        usual = (age[first] - idle) / (count - 1).clip(1) * (count > 1)
        values = [
            np.log1p(count),
            had,
            count / self.baskets[row].clip(1),
            *np.log1p(decayed),
            np.log1p(since),
            np.log1p(ago[first] * had),
            log_hours(idle),
            log_hours(usual),
            daily / (count + 1),
            weekly / (count + 1),
            np.log1p(viewed),
        ]
        return Entries(row, request.item[chosen], np.array(values, np.float32), request.shape)

    @cached_property
    def baskets(self) -> np.ndarray:
        """``[R]``, how many each user has had."""
        start, end = self.request.ptr[:-1], self.request.ptr[1:]
        return (np.append(self.request.ago, 0)[start] + 1) * (end > start)

    def values(self, items: np.ndarray) -> np.ndarray:
        return self.found.at(items)

    def candidates(self) -> np.ndarray:
        value = self.found.value
        return self.found.best_items(0.1 * value[0] + value[3:6].sum(0) + value[-1], 96)

    def context(self) -> np.ndarray:
        request, rows = self.request, len(self.request)
        events, distinct = np.diff(request.ptr), np.bincount(self.found.row, minlength=rows)
        latest = np.bincount(request.row, request.ago == 0, rows)
        sizes = np.log1p([self.baskets, events, latest]) / 2
        return np.vstack([sizes, 1 - distinct / events.clip(1)])
