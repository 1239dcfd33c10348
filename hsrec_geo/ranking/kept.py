"""What the encoder has read of held histories, kept so that a request need not read it again."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from hashlib import blake2b
from typing import Self

import numpy as np

from hsrec_geo.counts.entries import spans
from hsrec_geo.counts.query import ArrayQuery
from hsrec_geo.ranking.catalogue import Encoding
from hsrec_geo.ranking.runtime import encoder_inputs

MOST_EVENTS = 2**18
"""The latest users are kept, up to so many events in their windows: two seconds and 20 MB."""

Encoder = Callable[[ArrayQuery], Encoding]


@dataclass(frozen=True)
class KeptEncodings:
    """``U`` encodings. Each is found by a digest of all that was read, so none is ever stale.

    Attributes:
        digest: ``[U]``, in ascending order.
        dense: ``[U, C + 1]``, as in `Encoding`.
        mean: ``[U]``, the same.
        ptr: ``[U + 1]``, where each one's sparse part begins.
        key: ``[P]``.
        value: ``[P]``.
    """

    digest: np.ndarray
    dense: np.ndarray
    mean: np.ndarray
    ptr: np.ndarray
    key: np.ndarray
    value: np.ndarray

    @classmethod
    def of(cls, queries: Iterable[ArrayQuery], encode: Encoder, width: int) -> Self:
        """Encodes some chunks of requests, whose encoder reads at most `width` events."""
        parts = [(digests(query, width), encode(query)) for query in queries]
        digest = np.concatenate([own for own, _ in parts])
        order = digest.argsort()
        rows = np.split(order.argsort(), np.cumsum([len(own) for own, _ in parts[:-1]], dtype=int))
        users = _joined([(own, part) for own, (_, part) in zip(rows, parts, strict=True)])
        entry = np.flatnonzero(users.key >= 0)
        entry = entry[users.row[entry].argsort(kind="stable")]
        ptr = users.row[entry].searchsorted(np.arange(len(order) + 1))
        key, value = users.key[entry].astype(np.int32), users.value[entry]
        return cls(digest[order], users.dense, users.mean, ptr, key, value)

    def encode(self, query: ArrayQuery, encode: Encoder, width: int) -> Encoding:
        """`encode(query)`, which is called only for the requests that are not kept."""
        sought = digests(query, width)
        place = self.digest.searchsorted(sought)
        found = self.digest.take(place, mode="clip") == sought
        if found.all():
            return self._at(place)
        if not found.any():
            return encode(query)
        kept, others = np.flatnonzero(found), np.flatnonzero(~found)
        return _joined([(kept, self._at(place[kept])), (others, encode(query[others]))])

    def _at(self, place: np.ndarray) -> Encoding:
        row, entry = spans(self.ptr.take(place), self.ptr.take(place + 1))
        key, value = self.key.take(entry).astype(np.int64), self.value.take(entry)
        return Encoding(self.dense.take(place, axis=0), self.mean.take(place), row, key, value)


def digests(query: ArrayQuery, width: int) -> np.ndarray:
    """``[R]``, equal for requests that an encoder cannot tell apart."""
    inputs = encoder_inputs(query, width)
    # Of the time of a request, it reads only the `time_bucket` of the wait since the last event.
    wait = inputs[:, -2] - inputs[:, 2 * width - 1]
    seconds = np.maximum(wait, 0).astype(np.float32) * np.float32(1e-9)
    inputs[:, -2] = np.ceil(np.log2(seconds + 1)) - (wait < 0)
    return np.frombuffer(b"".join(blake2b(x, digest_size=8).digest() for x in inputs), np.int64)


def _joined(parts: list[tuple[np.ndarray, Encoding]]) -> Encoding:
    """One encoding from several, each of which comes with the rows that it is to take."""
    order = np.concatenate([rows for rows, _ in parts]).argsort()
    moved = (part._replace(row=rows[part.row]) for rows, part in parts)
    dense, mean, *sparse = map(np.concatenate, zip(*moved, strict=True))
    return Encoding(dense[order], mean[order], *sparse)
