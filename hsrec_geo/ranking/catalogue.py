"""The catalogue as vectors with a dense and a sparse part, and its products with users' vectors."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from hsrec_geo.counts.entries import Entries, spans

_HUBS, _HUB_SHARE = 32, 0.02
"""So many of the keys that at least this share of the items hold become dense columns."""


class Encoding(NamedTuple):
    """``R`` users as vectors. Their inner product with an item's is its learned score.

    Attributes:
        dense: ``[R, C + 1]``, as `VectorModel.user_vectors`.
        mean: ``[R]``, the product with the mean item, which the gates leave out.
        row: ``[P]``, whose each entry of the sparse part is, as in `nn.PathProfile`.
        key: ``[P]``, or -1 for none.
        value: ``[P]``, what an item that holds the key gains.
    """

    dense: np.ndarray
    mean: np.ndarray
    row: np.ndarray
    key: np.ndarray
    value: np.ndarray


class Probe(NamedTuple):
    """An `Encoding` in the form of a `Catalogue`: the hubs among `dense`, and each key once."""

    dense: np.ndarray
    sparse: Entries


class Catalogue:
    """Multiplies items with users. Threads may share it.

    Args:
        vectors: ``[I, C + 1]``, as `VectorModel.item_vectors`.
        keys: ``[I, K]``, as `nn.CandidatePaths.keys`, padded with -1.
        popularity: ``[I]``. Each key's holders are kept in this order, the highest first.

    Attributes:
        dense: ``[I, C + 1 + H]``, the vectors and then a column for each hub.
    """

    def __init__(self, vectors: np.ndarray, keys: np.ndarray, popularity: np.ndarray) -> None:
        self.vectors, self.keys, self.popularity = vectors, keys, popularity
        holders = np.bincount(keys[keys >= 0])
        hubs = np.flatnonzero(holders >= max(2, _HUB_SHARE * len(keys)))
        hubs = hubs[np.argsort(-holders[hubs], kind="stable")[:_HUBS]]
        # The spare last entry is that of key -1.
        self._column = np.full(len(holders) + 1, -1, np.int16)
        self._column[hubs] = vectors.shape[1] + np.arange(len(hubs))
        self.dense = np.pad(vectors, ((0, 0), (0, len(hubs)))) if len(hubs) else vectors
        column = self._column[keys]
        self.dense[(column >= 0).nonzero()[0], column[column >= 0]] = 1

    def __len__(self) -> int:
        return len(self.vectors)

    def arrays(self) -> dict[str, np.ndarray]:
        """The arguments that make the same catalogue."""
        return {"vectors": self.vectors, "keys": self.keys, "popularity": self.popularity}

    def probe(self, users: Encoding) -> Probe:
        """Prepares users for the products."""
        rows, width = len(users.dense), self.dense.shape[1]
        dense = np.zeros((rows, width), np.float32)
        dense[:, : users.dense.shape[1]] = users.dense
        held = (users.key >= 0).nonzero()[0]
        sparse = Entries(
            users.row[held], users.key[held], users.value[None, held], (rows, len(self._column))
        ).summed()
        column = self._column[sparse.item]
        hub = column >= 0
        dense[sparse.row[hub], column[hub]] = sparse.value[0, hub]
        return Probe(dense, sparse.select((~hub).nonzero()[0]))

    def products(self, users: Probe) -> np.ndarray:
        """``[R, I]``, with every item."""
        scores = users.dense @ self.dense.T
        row, item, value = self.holders(users)
        np.add.at(scores.reshape(-1), row * len(self) + item, value)
        return scores

    def products_of(self, users: Probe, items: np.ndarray) -> np.ndarray:
        """``[R, N]``, with each row's `items` ``[R, N]`` or ``[1, N]``."""
        scores = (self.dense.take(items, axis=0) @ users.dense[..., None])[..., 0]
        keys = self.keys.take(items, axis=0).reshape(len(items), -1)
        keys = np.where(keys < 0, len(self._column) - 1, keys)
        gains = users.sparse.at(np.broadcast_to(keys, (len(scores), keys.shape[1])))
        return scores + gains.reshape(*scores.shape, self.keys.shape[1]).sum(2)

    def holders(self, users: Probe, most: int | None = None) -> tuple[np.ndarray, ...]:
        """The row, the item and the gain for each holder of a key, or for its first `most`."""
        (ptr, holder), sparse = self._postings, users.sparse
        start, end = ptr[sparse.item], ptr[sparse.item + 1]
        entry, index = spans(start, end if most is None else np.minimum(end, start + most))
        return sparse.row[entry], holder[index], sparse.value[0][entry]

    @cached_property
    def _postings(self) -> tuple[np.ndarray, np.ndarray]:
        """Where each key's holders begin, and the holders."""
        order = np.argsort(-self.popularity, kind="stable")
        keys = self.keys[order]
        listed = (keys >= 0) & (self._column[keys] < 0)
        pairs = np.sort(keys[listed].astype(np.int64) << 32 | listed.nonzero()[0])
        ptr = np.bincount((pairs >> 32) + 1, minlength=len(self._column) + 1).cumsum()
        return ptr, order[pairs & 0xFFFFFFFF]
