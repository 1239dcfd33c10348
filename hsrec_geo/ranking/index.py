"""Approximate search for the largest inner products, by faiss."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, Self

import numpy as np

INDEXED_FROM = 100_000
"""Under so many items, the exact products are about as fast."""

_SAMPLE, _BLOCK = 2**12, 2**16


def wants_index(num_items: int) -> bool:
    """Whether a catalogue is large, and the extra `index` is installed."""
    return num_items >= INDEXED_FROM and find_spec("faiss") is not None


class Index:
    """Vectors at two bits a channel, all of which are scanned. Threads may share it."""

    def __init__(self, index: Any) -> None:
        self._index = index

    @classmethod
    def build(cls, vectors: Callable[[Any], np.ndarray], popularity: np.ndarray) -> Self:
        """Indexes the `vectors` of all items, which are asked for in blocks."""
        import faiss

        weight = (popularity + 0.1) / (popularity + 0.1).sum()
        sample = _even(vectors(np.random.default_rng(0).choice(len(weight), _SAMPLE, p=weight)))
        width = sample.shape[1]
        index = faiss.IndexPQFastScan(width, width // 2, 4, faiss.METRIC_INNER_PRODUCT)
        index.train(sample)
        for first in range(0, len(weight), _BLOCK):
            index.add(_even(vectors(slice(first, first + _BLOCK))))
        return cls(index)

    @classmethod
    def load(cls, stored: np.ndarray) -> Self:
        """The inverse of `stored`."""
        import faiss

        return cls(faiss.deserialize_index(stored))

    def stored(self) -> np.ndarray:
        """The index as bytes."""
        import faiss

        return faiss.serialize_index(self._index)

    def search(self, users: np.ndarray, count: int) -> np.ndarray:
        """``[R, count]``, about the best items of each of `users` ``[R, C]``, padded with -1."""
        return self._index.search(_even(users), count)[1]


def _even(vectors: np.ndarray) -> np.ndarray:
    """Channels are coded in pairs."""
    return np.concatenate([vectors, 0 * vectors[:, : vectors.shape[1] % 2]], axis=1)
