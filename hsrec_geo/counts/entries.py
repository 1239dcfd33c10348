"""Sparse rows of values by item, which are summed and looked up without a sort."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

_LARGEST_TABLE = 2**23 - 2**10
"""Beyond 32 MB, the system would hand out fresh pages each time, which takes longer than a sort."""


def spans(start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The number of its span, and the index itself, of every index in every span."""
    length = end - start
    row = np.arange(len(length)).repeat(length)
    return row, np.arange(len(row)) + (end - length.cumsum())[row]


def sums(group: np.ndarray, value: np.ndarray, size: int) -> np.ndarray:
    """``[F, size]``, the sums by group of each row of `value` ``[F, N]``."""
    total = np.empty((len(value), size), np.float32)
    for own, weights in zip(total, value, strict=True):
        own[:] = np.bincount(group, weights, size)
    return total


def places(among: np.ndarray, sought: np.ndarray, bound: int) -> np.ndarray:
    """For each of `sought`, the last place in `among` that holds it, or -1.

    All numbers are below `bound`, with which the time does not grow: the table is never cleared.
    """
    if bound > _LARGEST_TABLE:
        keys = np.append(among, -1)
        order = keys.argsort(kind="stable")
        place = order.take(keys.take(order).searchsorted(sought, "right") - 1)
        return np.where((keys.take(place) == sought) & (sought >= 0), place, -1)
    table = np.empty(bound, np.int32)
    if sought is not among:
        table[sought] = -1
    table[among] = np.arange(len(among), dtype=np.int32)
    return table.take(sought)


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

    @cached_property
    def cell(self) -> np.ndarray:
        """``[N]``, each entry's row and item as one number."""
        return self.row * self.shape[1] + self.item

    def places(self, items: np.ndarray) -> np.ndarray:
        """For each row's `items` ``[R, N]``, one of their entries, always the same, or -1."""
        return places(self.cell, cells(items, self.shape[1]), self.shape[0] * self.shape[1])

    def groups(self) -> np.ndarray:
        """``[N]``, the `places` of the entries themselves."""
        return places(self.cell, self.cell, self.shape[0] * self.shape[1])

    def summed(self) -> Self:
        """One entry for each row and item."""
        place = self.groups()
        chosen = (place == np.arange(len(place))).nonzero()[0]
        value = sums(place, self.value, len(place)).take(chosen, axis=1)
        return type(self)(self.row[chosen], self.item[chosen], value, self.shape)

    def at(self, items: np.ndarray) -> np.ndarray:
        """``[F, R, N]``, the values of each row's `items` ``[R, N]``, once they are `summed`."""
        padded = np.concatenate([self.value, np.zeros((len(self.value), 1), np.float32)], axis=1)
        return padded.take(self.places(items), axis=1)

    def best_items(self, merit: np.ndarray, count: int) -> np.ndarray:
        """``[R, K]``, the items of each row's `count` entries with the most `merit` above 0.

        They are in no order, among -1s. Ties go to the lower item, whatever the other rows hold.
        """
        entry = (merit > 0).nonzero()[0]
        bits = merit.take(entry).astype(np.float32).view(np.int32).astype(np.int64)
        keys = (bits << 32) - self.item.take(entry)
        grid = keys[None]
        if self.shape[0] != 1:
            length = np.bincount(self.row.take(entry), minlength=self.shape[0])
            grid = np.zeros((len(length), length.max(initial=0)), np.int64)
            grid[np.arange(grid.shape[1]) < length[:, None]] = keys
        if grid.shape[1] > count:
            grid.partition(-count, axis=1)
            grid = grid[:, -count:]
        return np.where(grid > 0, -grid & 0xFFFFFFFF, -1)

    def best(self, merit: np.ndarray, count: int) -> np.ndarray:
        """The places of `best_items`, in the order of the items, once the entries are `summed`."""
        items = np.sort(self.best_items(merit, count))
        return np.where(items < 0, -1, self.places(items))


def cells(items: np.ndarray, width: int) -> np.ndarray:
    """Each of ``[R, N]`` items and its row as one number, where rows have `width` items."""
    return items if len(items) == 1 else items + width * np.arange(len(items))[:, None]
