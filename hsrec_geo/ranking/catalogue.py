"""The catalogue as vectors with a dense and a sparse part, and its products with users' vectors."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from hsrec_geo.counts.candidates import distinct_items
from hsrec_geo.counts.entries import Entries
from hsrec_geo.ranking.index import Index, wants_index
from hsrec_geo.ranking.postings import Postings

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
        scores = self._dense_users(users) @ self._dense.T
        if len(users.key):
            entry, item = self._postings.holders(users.key)
            cell = item if len(scores) == 1 else (users.row * len(self)).take(entry) + item
            np.add.at(scores.reshape(-1), cell, users.value.take(entry))
        return scores

    def products_of(self, users: Encoding, items: np.ndarray) -> np.ndarray:
        """``[R, N]``, with each row's `items` ``[R, N]``."""
        return self._products_of(users, self._gains(users), items)

    def nearest(self, users: Encoding, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Items ``[R, N]``, after any -1, that should hold each row's best, and their products.

        They are `count` from the index, and as many that gain the most by the keys that it lacks.
        """
        gains = self._gains(users)
        entry, item = self._postings.holders(gains.item - 1, _MOST_HOLDERS)
        shape = len(users.dense), len(self)
        held = Entries(gains.row.take(entry), item, gains.value.take(entry, axis=1), shape).summed()
        found = self._index.search(self._dense_users(users), count)
        items = distinct_items([found, held.best_items(held.value[0], count)])
        return items, self._products_of(users, gains, np.maximum(items, 0))

    def _products_of(self, users: Encoding, gains: Entries, items: np.ndarray) -> np.ndarray:
        scores = (self.vectors.take(items, axis=0) @ users.dense[..., None])[..., 0]
        keys = self.keys.take(items, axis=0).reshape(len(items), -1) + 1
        own = gains.at(keys).reshape(*items.shape, self.keys.shape[1])
        return scores + own @ np.ones(self.keys.shape[1], np.float32)

    def _gains(self, users: Encoding) -> Entries:
        """What each row gives to each key plus one."""
        shape, held = (len(users.dense), self._postings.num_keys + 1), (users.key >= 0).nonzero()[0]
        held = held.take(users.row.take(held).argsort(kind="stable"))
        row, key, value = (x.take(held) for x in (users.row, users.key, users.value))
        return Entries(row, key + 1, value[None], shape).summed()

    def _dense_users(self, users: Encoding) -> np.ndarray:
        """``[R, C + 1 + H]``, to meet `_dense_items`."""
        if not (width := self._postings.hubs):
            return users.dense
        hubs = np.zeros((len(users.dense), width + 1), np.float32)
        cell = users.row * (width + 1) + self._postings.column(users.key)
        np.add.at(hubs.reshape(-1), cell, users.value)
        return np.concatenate([users.dense, hubs[:, :-1]], axis=1)

    def _dense_items(self, items: slice | np.ndarray) -> np.ndarray:
        """The vectors, and then a column for each hub."""
        return np.hstack([self.vectors[items], self._postings.dense(self.keys[items])])

    @cached_property
    def _index(self) -> Index:
        if self._stored is None:
            return Index.build(self._dense_items, self.popularity)
        return Index.load(self._stored)

    @cached_property
    def _dense(self) -> np.ndarray:
        return self._dense_items(slice(None)) if self._postings.hubs else self.vectors

    @cached_property
    def _postings(self) -> Postings:
        return Postings(self.keys, np.argsort(-self.popularity, kind="stable"))
