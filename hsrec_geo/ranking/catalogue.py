"""The catalogue as vectors with a dense and a sparse part, and its products with users' vectors."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from hsrec_geo.counts.candidates import distinct_items
from hsrec_geo.counts.entries import Entries, spans
from hsrec_geo.ranking.index import Index, wants_index

_HUBS, _HUB_SHARE = 32, 0.02
"""So many of the keys that at least this share of the items hold become dense columns."""

_MOST_HOLDERS = 64


class Encoding(NamedTuple):
    """``R`` users as vectors. Their inner product with an item's is its learned score.

    Attributes:
        dense: ``[R, C + 1]``, as `VectorModel.user_vectors`.
        mean: ``[R]``, the product with the mean item, which the gates leave out.
        row: ``[P]``, whose each entry of the sparse part is, in any order.
        key: ``[P]``, or -1 for none.
        value: ``[P]``, what an item that holds the key gains.
    """

    dense: np.ndarray
    mean: np.ndarray
    row: np.ndarray
    key: np.ndarray
    value: np.ndarray


class Catalogue:
    """Multiplies items with users. Threads may share it.

    Args:
        vectors: ``[I, C + 1]``, as `VectorModel.item_vectors`.
        keys: ``[I, K]``, as `nn.CandidatePaths.keys`, padded with -1.
        popularity: ``[I]``. Each key's holders are kept in this order, the highest first.
        index: Its `Index.stored`, if that has been built before.

    Attributes:
        indexed: Whether lists begin with `nearest`, in place of all `products`.
    """

    def __init__(
        self,
        vectors: np.ndarray,
        keys: np.ndarray,
        popularity: np.ndarray,
        index: np.ndarray | None = None,
    ) -> None:
        self.vectors, self.keys, self.popularity = vectors, keys, popularity
        self.indexed, self._stored = wants_index(len(vectors)), index

    def __len__(self) -> int:
        return len(self.vectors)

    def arrays(self) -> dict[str, np.ndarray]:
        """The arguments that make the same catalogue."""
        arrays = {"vectors": self.vectors, "keys": self.keys, "popularity": self.popularity}
        return arrays | {"index": self._index.stored()} if self.indexed else arrays

    def warm_up(self) -> None:
        """Builds now what the first request would."""
        _ = self._postings, self._index if self.indexed else self._dense

    def products(self, users: Encoding) -> np.ndarray:
        """``[R, I]``, with every item."""
        gains = self._gains(users)
        scores = self._dense_users(users, gains) @ self._dense.T
        if len(gains.row):
            entry, item = self._holders(gains, len(self))
            cell = (gains.row * len(self)).take(entry) + item
            np.add.at(scores.reshape(-1), cell, gains.value[0].take(entry))
        return scores

    def products_of(self, users: Encoding, items: np.ndarray) -> np.ndarray:
        """``[R, N]``, with each row's `items` ``[R, N]``."""
        return self._products_of(users, self._gains(users), items)

    def nearest(self, users: Encoding, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Items ``[R, N]``, after any -1, that should hold each row's best, and their products.

        They are `count` from the index, and as many that gain the most by the keys that it lacks.
        """
        gains = self._gains(users)
        entry, item = self._holders(gains, _MOST_HOLDERS)
        shape = len(users.dense), len(self)
        held = Entries(gains.row.take(entry), item, gains.value.take(entry, axis=1), shape).summed()
        found = self._index.search(self._dense_users(users, gains), count)
        items = distinct_items([found, held.best_items(held.value[0], count)])
        return items, self._products_of(users, gains, np.maximum(items, 0))

    def _products_of(self, users: Encoding, gains: Entries, items: np.ndarray) -> np.ndarray:
        scores = (self.vectors.take(items, axis=0) @ users.dense[..., None])[..., 0]
        keys = self.keys.take(items, axis=0).reshape(len(items), -1) + 1
        own = gains.at(keys).reshape(*items.shape, self.keys.shape[1])
        return scores + own @ np.ones(self.keys.shape[1], np.float32)

    def _gains(self, users: Encoding) -> Entries:
        """What each row gives to each key plus one."""
        shape, held = (len(users.dense), len(self._column)), (users.key >= 0).nonzero()[0]
        held = held.take(users.row.take(held).argsort(kind="stable"))
        row, key, value = (x.take(held) for x in (users.row, users.key, users.value))
        return Entries(row, key + 1, value[None], shape).summed()

    def _dense_users(self, users: Encoding, gains: Entries) -> np.ndarray:
        """``[R, C + 1 + H]``, to meet `_dense_items`."""
        hubs = np.zeros((len(users.dense), len(self._hubs) + 1), np.float32)
        hubs[gains.row, self._column.take(gains.item)] = gains.value[0]
        return np.concatenate([users.dense, hubs[:, :-1]], axis=1)

    def _dense_items(self, items: slice | np.ndarray) -> np.ndarray:
        """The vectors, and then a column for each hub."""
        column = self._column[self.keys[items] + 1]
        hubs = np.zeros((len(column), len(self._hubs) + 1), np.float32)
        np.put_along_axis(hubs, column, 1, axis=1)
        return np.hstack([self.vectors[items], hubs[:, :-1]])

    def _holders(self, gains: Entries, most: int) -> tuple[np.ndarray, np.ndarray]:
        """The entry and the item for the first holders of each key that is no hub."""
        ptr, holder = self._postings
        start = ptr.take(gains.item)
        entry, index = spans(start, np.minimum(ptr.take(gains.item + 1), start + most))
        return entry, holder.take(index)

    @cached_property
    def _index(self) -> Index:
        if self._stored is None:
            return Index.build(self._dense_items, self.popularity)
        return Index.load(self._stored)

    @cached_property
    def _dense(self) -> np.ndarray:
        return self._dense_items(slice(None)) if len(self._hubs) else self.vectors

    @cached_property
    def _hubs(self) -> np.ndarray:
        holders = np.bincount(self.keys[self.keys >= 0] + 1)
        hubs = np.flatnonzero(holders >= max(2, _HUB_SHARE * len(self)))
        return hubs[np.argsort(-holders[hubs], kind="stable")[:_HUBS]]

    @cached_property
    def _column(self) -> np.ndarray:
        """Each key's place among the hubs, or -1. Keys count from 1 here, and 0 is the padding."""
        column = np.full(self.keys.max(initial=-1) + 2, -1, np.int8)
        column[self._hubs] = np.arange(len(self._hubs))
        return column

    @cached_property
    def _postings(self) -> tuple[np.ndarray, np.ndarray]:
        """Where each key's holders begin, and the holders."""
        order = np.argsort(-self.popularity, kind="stable")
        keys = self.keys[order] + 1
        listed = (keys > 0) & (self._column[keys] < 0)
        pairs = np.sort(keys[listed].astype(np.int64) << 32 | listed.nonzero()[0])
        ptr = np.bincount((pairs >> 32) + 1, minlength=len(self._column) + 1).cumsum()
        return ptr, order[pairs & 0xFFFFFFFF]
