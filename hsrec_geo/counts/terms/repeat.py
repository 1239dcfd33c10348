"""The term `repeat`: how often and how lately the user chose an item, over their whole history."""

from functools import cached_property
from typing import ClassVar

import numpy as np

from hsrec_geo.counts import Entries
from hsrec_geo.counts.entries import sums
from hsrec_geo.counts.terms.base import CountTerm, log_hours

_DAY = 86_400 * 10**9
_DECAYS = np.array([[1], [0.5], [0.85], [0.97]], np.float32)
_TURNS = np.array([[1], [1 / 7]], np.float32) * np.float32(2 * np.pi / _DAY)
_ZERO = np.zeros(1, np.int64)


class RepeatTerm(CountTerm):
    """Counts the baskets with an item, and sets the time since the last against the usual gap."""

    width, context_width, offers_own = 13, 4, True
    prior: ClassVar = {0: 1.0, 2: 1.0, 4: 1.0}  # How often, in what share of baskets, how lately.

    @cached_property
    def distinct(self) -> tuple[np.ndarray, np.ndarray]:
        """One event for each row and item, and each event's place among those."""
        return self.request.own.distinct()

    @cached_property
    def found(self) -> Entries:
        """For each of a user's items, the number of baskets with it and then the other values."""
        request, (chosen, own) = self.request, self.distinct
        size, row = len(chosen), request.row[chosen]

        # Several lines of one item in a basket count once.
        event = request.target.nonzero()[0]
        event = event[np.unique(own[event] << 32 | request.basket[event], return_index=True)[1]]
        group, ago, whose = own[event], request.ago[event], request.row[event]
        age = request.now[whose] - request.time[event]
        turn = (age % (7 * _DAY)).astype(np.float32) * _TURNS
        rhythm = np.exp(3 * np.cos(turn) - 3) * request.present[whose]
        total = sums(group, np.concatenate([_DECAYS**ago, rhythm]), size)
        count, viewed = total[0], np.bincount(own, 0.85**request.ago * ~request.target, size)

        ptr, had = group.searchsorted(np.arange(size + 1)), count > 0
        ends = np.array([ptr[1:] - 1, ptr[:-1]])  # An item's last basket, and its first.
        since = np.concatenate([ago, _ZERO], dtype=np.float32)[ends] * had
        ages = np.concatenate([age * request.timed[whose], _ZERO])[ends] * had
        ages = np.array([ages[0], (ages[1] - ages[0]) / np.maximum(count - 1, 1)])
        logs = np.log1p(total[:4])
        values = [
            logs[:1],
            [had, count / np.maximum(self.baskets[row], 1)],
            logs[1:],
            np.log1p(since),
            log_hours(ages),
            total[4:] / (count + 1),
            np.log1p(viewed)[None],
        ]
        value = np.concatenate(values, dtype=np.float32)
        return Entries(row, request.item[chosen], value, request.shape)

    @cached_property
    def baskets(self) -> np.ndarray:
        """``[R]``, how many each user has had."""
        request = self.request
        first = np.concatenate([request.ago, _ZERO])[request.ptr[:-1]]
        return (first + 1) * (request.length > 0)

    def values(self, items: np.ndarray) -> np.ndarray:
        if "found" in vars(self) or self.request.own.places(items).max(initial=-1) >= 0:
            return self.found.at(items)
        return np.zeros((self.width, *items.shape), np.float32)

    def candidates(self) -> np.ndarray:
        value = self.found.value
        return self.found.best_items(0.1 * value[0] + value[3:6].sum(0) + value[-1], 96)

    def context(self) -> np.ndarray:
        request, rows = self.request, len(self.request)
        distinct = np.bincount(request.row[self.distinct[0]], minlength=rows)
        latest = np.bincount(request.row, request.ago == 0, rows)
        sizes = np.log1p([self.baskets, request.length, latest]) / 2
        return np.concatenate([sizes, 1 - distinct[None] / np.maximum(request.length, 1)])
