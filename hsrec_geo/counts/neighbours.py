"""A table of each item's best neighbours, whose rows are worked out when first asked for."""

from collections.abc import Callable
from typing import Self

import numpy as np

from hsrec_geo.counts.entries import LARGEST_TABLE, Grid

_MOST_ROWS = 64
"""So many are worked out at once. The pairs of more would not stay in the cache."""


class Neighbours:
    """At most `size` neighbours an item, with `channels` values each. Threads may share it.

    Args:
        find: Gives, for distinct items, their neighbours.
        num_items: Size of the catalogue.
        size: Most neighbours an item.
        channels: Values a neighbour.
    """

    def __init__(
        self,
        find: Callable[[np.ndarray], Grid] | None,
        num_items: int,
        size: int,
        channels: int,
    ) -> None:
        self.find, self.block = find, int(np.clip(LARGEST_TABLE // num_items, 1, _MOST_ROWS))
        # The system gives memory only to the rows that are written.
        self.known = np.zeros(num_items, bool)
        self.item = np.empty((num_items, size), np.int32)
        self.value = np.zeros((channels, num_items, size), np.float32)

    @classmethod
    def of(cls, rows: Grid, num_items: int) -> Self:
        """A table that has these rows already, and none for any further item."""
        (size, width), channels = rows.item.shape, len(rows.value)
        table = cls(None, num_items, width, channels)
        table.known[:], table.item[size:] = True, -1
        table.item[:size], table.value[:, :size] = rows
        return table

    def __call__(self, items: np.ndarray) -> Grid:
        """The neighbours of any `items`."""
        self.prepare(items)
        return Grid(self.item.take(items, axis=0), self.value.take(items, axis=1))

    def prepare(self, items: np.ndarray) -> None:
        """Works out the rows of these items now."""
        if not (known := self.known.take(items)).all():
            assert self.find is not None
            missing = np.unique(items[~known])
            # A row is the same whatever it was worked out with, as two threads may both write it.
            for own in np.split(missing, range(self.block, len(missing), self.block)):
                self.item[own], self.value[:, own] = self.find(own).widened(self.item.shape[1])
                self.known[own] = True
