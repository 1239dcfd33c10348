"""Sparse rows of values by item, which are summed and looked up without a sort."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

LARGEST_TABLE = 2**23 - 2**10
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


def places(
    among: np.ndarray, sought: np.ndarray, bound: int, labels: np.ndarray | None = None
) -> np.ndarray:
    """For each of `sought`, the last place in `among` that holds it, or that place's label, or -1.

    All numbers are below `bound`, with which the time does not grow: a large table is not cleared.
    """
    if bound > LARGEST_TABLE:
        keys = np.append(among, -1)
        order = keys.argsort(kind="stable")
        place = order.take(keys.take(order).searchsorted(sought, "right") - 1)
        found = (keys.take(place) == sought) & (sought >= 0)
        return np.where(found, place if labels is None else labels.take(place, mode="clip"), -1)
    table = np.empty(bound, np.int32)
    if sought is not among:
        table[sought if bound > 16 * sought.size else slice(None)] = -1
    table[among] = np.arange(len(among), dtype=np.int32) if labels is None else labels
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

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        """The entries of several, all of one shape."""
        row, item, value = map(
            np.hstack, zip(*((x.row, x.item, x.value) for x in parts), strict=True)
        )
        order = row.argsort(kind="stable")
        return cls(row[order], item[order], value[:, order], parts[0].shape)

    @cached_property
    def cell(self) -> np.ndarray:
        """``[N]``, each entry's row and item as one number."""
        return self.row * self.shape[1] + self.item

    def places(self, items: np.ndarray) -> np.ndarray:
        """For each row's `items` ``[R, N]``, one of their entries, always the same, or -1."""
        return places(self.cell, cells(items, self.shape[1]), self.shape[0] * self.shape[1])

    def distinct(self) -> tuple[np.ndarray, np.ndarray]:
        """One entry for each row and item, and each entry's place among those."""
        place = places(self.cell, self.cell, self.shape[0] * self.shape[1])
        chosen = (place == np.arange(len(place))).nonzero()[0]
        number = np.empty(len(place), np.int64)
        number[chosen] = np.arange(len(chosen))
        return chosen, number.take(place)

    def summed(self) -> Self:
        """One entry for each row and item."""
        chosen, group = self.distinct()
        value = sums(group, self.value, len(chosen))
        return type(self)(self.row[chosen], self.item[chosen], value, self.shape)

    def at(self, items: np.ndarray) -> np.ndarray:
        """``[F, R, N]``, the values of each row's `items` ``[R, N]``, once they are `summed`."""
        padded = np.concatenate([self.value, np.zeros((len(self.value), 1), np.float32)], axis=1)
        return padded.take(self.places(items), axis=1)

    def best_items(self, merit: np.ndarray, count: int) -> np.ndarray:
        """``[R, K]``, the `best_of` each row's entries."""
        if self.shape[0] == 1:
            return best_of(self.item[None], merit[None], count)
        length = np.bincount(self.row, minlength=self.shape[0])
        filled = np.arange(length.max(initial=0)) < length[:, None]
        items, merits = np.zeros(filled.shape, np.int64), np.zeros(filled.shape, np.float32)
        items[filled], merits[filled] = self.item, merit
        return best_of(items, merits, count)

    def best(self, merit: np.ndarray, count: int) -> "Grid":
        """The entries of `best_items`, once they are `summed`, in the order of the items."""
        # Read without a sign, -1 sorts last.
        items = np.sort(self.best_items(merit, count).astype(np.uint32)).view(np.int32)
        return Grid(items, self.at(np.maximum(items, 0, dtype=np.int64)) * (items >= 0))


class Grid(NamedTuple):
    """Rows of distinct items, with values.

    Attributes:
        item: ``[*, K]``, where -1 is none.
        value: ``[F, *, K]``, which is 0 there.
    """

    item: np.ndarray
    value: np.ndarray

    @classmethod
    def beside(cls, *parts: "Grid") -> Self:
        """The columns of all parts."""
        return cls(*(np.concatenate(own, axis=-1) for own in zip(*parts, strict=True)))

    def widened(self, width: int) -> "Grid":
        """The same, padded to `width` columns."""
        more = width - self.item.shape[-1]
        item, value = (np.zeros((*x.shape[:-1], more), x.dtype) for x in self)
        return self.beside(self, Grid(item - 1, value)) if more else self

    def entries(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The row, the item and the values ``[F, N]`` of all that a matrix of items holds."""
        real = self.item >= 0
        return real.nonzero()[0], self.item[real].astype(np.int64), self.value[:, real]


def best_of(items: np.ndarray, merit: np.ndarray, count: int) -> np.ndarray:
    """``[R, K]``, those `count` of each row's `items` that have the most `merit` above 0.

    They are in no order, among -1s. Ties go to the lower item, whatever the other rows hold.
    """
    keys = merit.astype(np.float32, copy=False).view(np.int32).astype(np.int64)
    keys <<= 32
    keys -= items
    if keys.shape[1] > count:
        keys.partition(-count, axis=1)
        keys = keys[:, -count:]
    return np.where(keys > 1, -keys & 0xFFFFFFFF, -1)


def cells(items: np.ndarray, width: int) -> np.ndarray:
    """Each of ``[R, N]`` items and its row as one number, where rows have `width` items."""
    return items if len(items) == 1 else items + width * np.arange(len(items))[:, None]
