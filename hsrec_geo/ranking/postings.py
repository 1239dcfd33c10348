"""Which items hold each key: as dense columns for the commonest keys, and as lists for the rest."""

import numpy as np

from hsrec_geo.counts.entries import spans

_HUBS, _HUB_SHARE = 31, 0.02
"""So many of the keys that at least this share of the items hold become dense columns."""


class Postings:
    """An inverted index. Wherever a key is -1, there is none.

    Args:
        keys: ``[I, K]``, each item's.
        order: The items, in the order in which a key's holders are to be listed.

    Attributes:
        hubs: How many keys are dense columns.
    """

    def __init__(self, keys: np.ndarray, order: np.ndarray) -> None:
        holders = np.bincount(keys[keys >= 0])
        hubs = np.flatnonzero(holders >= max(2, _HUB_SHARE * len(keys)))
        hubs = hubs[np.argsort(-holders[hubs], kind="stable")[:_HUBS]]
        self.hubs, self.num_keys = len(hubs), len(holders)
        # Key -1 reads a spare last entry.
        self._column = np.full(len(holders) + 1, len(hubs), np.int8)
        self._column[hubs], holders[hubs] = np.arange(len(hubs)), 0
        keys = keys.take(order, axis=0)
        listed = (keys >= 0) & (self.column(keys) == len(hubs))
        pairs = np.sort(keys[listed].astype(np.int64) << 32 | listed.nonzero()[0])
        self._holder, self._count = order[pairs & 0xFFFFFFFF], np.append(holders, 0)
        self._start = self._count.cumsum() - self._count

    def column(self, keys: np.ndarray) -> np.ndarray:
        """Each key's place among the hubs, or `hubs` if it is none."""
        return self._column.take(keys)

    def dense(self, keys: np.ndarray) -> np.ndarray:
        """``[N, hubs]``, 1 for each hub among some items' `keys` ``[N, K]``."""
        marks = np.zeros((len(keys), self.hubs + 1), np.float32)
        np.put_along_axis(marks, self.column(keys), 1, axis=1)
        return marks[:, :-1]

    def holders(self, keys: np.ndarray, most: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The place in `keys` and the item, for the first `most` holders of all but the hubs."""
        start, count = self._start.take(keys), self._count.take(keys)
        place, index = spans(start, start + (count if most is None else np.minimum(count, most)))
        return place, self._holder.take(index)
