"""A table of each item's best neighbours, whose rows are worked out when first asked for."""

from collections.abc import Callable
from typing import Self

import numpy as np

from hsrec_geo.counts.entries import Entries

_CELLS = 2**25
"""Most rows times items that are worked out at once."""


class Neighbours:
    """At most `size` neighbours an item, with `channels` values each. Threads may share it.

    Args:
        find: Gives, for distinct items, their summed entries and the places of the best.
        num_items: Size of the catalogue.
        size: Most neighbours an item.
        channels: Values a neighbour.
    """

    def __init__(
        self,
        find: Callable[[np.ndarray], tuple[Entries, np.ndarray]] | None,
        num_items: int,
        size: int,
        channels: int,
    ) -> None:
        self.find, self.block = find, int(np.clip(_CELLS // num_items, 1, 256))
        # The system gives memory only to the rows that are written.
        self.known = np.zeros(num_items, bool)
        self.item = np.empty((num_items, size), np.int32)
        self.value = np.empty((channels, num_items, size), np.float32)

    @classmethod
    def of(cls, item: np.ndarray, value: np.ndarray, num_items: int) -> Self:
        """A table that has these rows already, and none for any further item."""
        table = cls(None, num_items, item.shape[1], len(value))
        table.known[:], table.item[len(item) :] = True, -1
        table.item[: len(item)], table.value[:, : len(item)] = item, value
        return table

    def __call__(self, items: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The place in `items` ``[N]``, the neighbour and the values ``[C, *]`` of every pair."""
        self.prepare(items)
        other = self.item.take(items, axis=0).ravel()
        pair = (other >= 0).nonzero()[0]
        value = self.value.take(items, axis=1).reshape(len(self.value), -1).take(pair, axis=1)
        return pair // self.item.shape[1], other.take(pair).astype(np.int64), value

    def prepare(self, items: np.ndarray) -> None:
        """Works out the rows of these items now."""
        if not (known := self.known[items]).all():
            missing = np.unique(items[~known])
            for first in range(0, len(missing), self.block):
                self._fill(missing[first : first + self.block])

    def _fill(self, items: np.ndarray) -> None:
        assert self.find is not None
        found, best = self.find(items)
        # A row is the same whatever it was worked out with, as two threads may both write it.
        real, item = best >= 0, np.full((len(items), self.item.shape[1]), -1)
        row, column, place = real.nonzero()[0], real.cumsum(1)[real] - 1, best[real]
        item[row, column] = found.item[place]
        self.item[items] = item
        self.value[:, items[row], column] = found.value[:, place]
        self.known[items] = True
