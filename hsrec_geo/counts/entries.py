"""Sparse rows of values by item, which are summed and looked up without a sort."""

from dataclasses import dataclass
from typing import Self

import numpy as np


def spans(start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The number of its span, and the index itself, of every index in every span."""
    length = end - start
    row = np.repeat(np.arange(len(length)), length)
    return row, np.arange(len(row)) + (end - length.cumsum())[row]


def sums(group: np.ndarray, value: np.ndarray, size: int) -> np.ndarray:
    """``[F, size]``, the sums by group of each row of `value` ``[F, N]``."""
    total = np.empty((len(value), size), np.float32)
    for own, weights in zip(total, value, strict=True):
        own[:] = np.bincount(group, weights, size)
    return total


@dataclass(frozen=True)
class Entries:
    """Values of some items in some rows. Entries of one row and item add up.

    Attributes:
        row: ``[N]``, in ascending order.
        item: ``[N]``.
        value: ``[F, N]``.
        shape: The numbers of rows and of items.
    """

    row: np.ndarray
    item: np.ndarray
    value: np.ndarray
    shape: tuple[int, int]

    def places(self, row: np.ndarray, item: np.ndarray) -> np.ndarray:
        """For each pair, one of its entries, always the same, or -1."""
        if not len(self.row):
            return np.full(np.broadcast_shapes(row.shape, item.shape), -1)
        # The table is never cleared: what it says is believed only if the entry agrees.
        width, table = self.shape[1], np.empty(self.shape[0] * self.shape[1], np.int32)
        own, sought = self.row * width + self.item, row * width + item
        table[own] = np.arange(len(own), dtype=np.int32)
        place = table[sought]
        return np.where(own.take(place, mode="clip") == sought, place.clip(0, len(own) - 1), -1)

    def summed(self) -> Self:
        """One entry for each row and item."""
        place = self.places(self.row, self.item)
        chosen = place == np.arange(len(place))
        value = sums((chosen.cumsum() - 1)[place], self.value, int(chosen.sum()))
        return type(self)(self.row[chosen], self.item[chosen], value, self.shape)

    def select(self, index: np.ndarray) -> Self:
        """The entries at some places."""
        value = self.value.take(index, axis=1)
        return type(self)(self.row[index], self.item[index], value, self.shape)

    def at(self, items: np.ndarray) -> np.ndarray:
        """``[F, R, N]``, the values of each row's `items` ``[R, N]``, once they are `summed`."""
        place = self.places(np.arange(len(items))[:, None], items)
        padded = np.concatenate([self.value, np.zeros((len(self.value), 1), np.float32)], axis=1)
        return padded.take(place, axis=1)

    def best(self, merit: np.ndarray, count: int) -> np.ndarray:
        """``[R, K]``, each row's `count` entries with the most `merit` above 0, padded with -1."""
        start = np.searchsorted(self.row, np.arange(self.shape[0] + 1))
        grid = np.zeros((self.shape[0], np.diff(start).max(initial=0)), np.float32)
        grid[self.row, np.arange(len(self.row)) - start[self.row]] = merit
        column = np.broadcast_to(np.arange(grid.shape[1]), grid.shape)
        if grid.shape[1] > count:
            # Ties go to the lower item, so that no row depends on the width of the others.
            keys = np.zeros(grid.shape, np.int64)
            keys[self.row, np.arange(len(self.row)) - start[self.row]] = -self.item
            keys += grid.view(np.int32).astype(np.int64) << 32
            column = np.argpartition(keys, -count, axis=1)[:, -count:]
        return np.where(np.take_along_axis(grid, column, 1) > 0, start[:-1, None] + column, -1)

    def best_items(self, merit: np.ndarray, count: int) -> np.ndarray:
        """The items of `best`."""
        return np.append(self.item, -1)[self.best(merit, count)]
