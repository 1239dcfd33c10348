"""Limits on how many items of one brand, category or the like a list may hold."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Quota:
    """At most `most` items of a list may share a value. An item may have several, or none.

    Attributes:
        most: The limit.
        item: ``[P]``, in ascending order, the item of each pair of an item and a value.
        value: ``[P]``, numbered from 0.
    """

    most: int
    item: np.ndarray
    value: np.ndarray

    def values(self, item: int) -> list[int]:
        """Those of one item."""
        return self.value[self.item.searchsorted(item) : self.item.searchsorted(item + 1)].tolist()

    def shut_out(self, listed: Iterable[int]) -> np.ndarray:
        """The items that can no longer join a list."""
        counts = Counter(value for item in listed for value in self.values(item))
        full = [value for value, count in counts.items() if count >= self.most]
        return self.item[np.isin(self.value, full)]


def within_quotas(items: Sequence[int], quotas: Sequence[Quota], k: int) -> list[int]:
    """The places of the first `k` `items` that still have room when their turn comes."""
    counts: Counter[tuple[int, int]] = Counter()
    places: list[int] = []
    for place, item in enumerate(items):
        keys = [(n, value) for n, quota in enumerate(quotas) for value in quota.values(item)]
        if all(counts[key] < quotas[key[0]].most for key in keys):
            counts.update(keys)
            places.append(place)
            if len(places) == k:
                break
    return places
