"""Sparse matrices of events, and their strongest entries."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from hsrec_geo.counts import Log

Sparse: TypeAlias = Any
"""A `scipy.sparse.csr_array` of float32."""

CELLS = 2**21
"""Most values that are worked out at once."""


def sparse(row: np.ndarray, column: np.ndarray, value: Any, shape: tuple[int, int]) -> Sparse:
    """A matrix in which the values of one place add up."""
    from scipy.sparse import csr_array  # Slow to import, which the other models are spared.

    values = np.broadcast_to(np.asarray(value, np.float32), row.shape)
    return csr_array((values, (row.astype(np.int32), column.astype(np.int32))), shape)


def scaled(matrix: Sparse, factor: np.ndarray) -> Sparse:
    """Each row times its `factor`."""
    matrix = matrix.copy()
    matrix.data *= factor[row_of(matrix)]
    return matrix


def unit(matrix: Sparse) -> Sparse:
    """Each row scaled to a length of 1."""
    return scaled(matrix, matrix.power(2).sum(1).clip(1e-30) ** -0.5)


def row_of(matrix: Sparse) -> np.ndarray:
    """The row of each of `matrix.data`."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def strongest(matrix: Sparse, count: int) -> Sparse:
    """Keeps each row's `count` largest values, in place. None may be negative."""
    for row in np.flatnonzero(np.diff(matrix.indptr) > count):
        values = matrix.data[matrix.indptr[row] : matrix.indptr[row + 1]]
        values[values.argpartition(-count)[:-count]] = 0
    matrix.eliminate_zeros()
    return matrix


def nearest(
    queries: Sparse,
    index: Sparse,
    count: int,
    factor: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
) -> Sparse:
    """``[R, N]``, each row's `count` largest products of `queries` ``[R, K]`` and `index`.

    The products are first multiplied with the `factor` of their rows and columns.
    """
    from scipy.sparse import vstack

    work = np.bincount(row_of(queries), np.diff(index.indptr)[queries.indices], queries.shape[0])
    block = work.clip(max=index.shape[1]).cumsum() // CELLS
    parts = []
    for rows in np.split(np.arange(len(block)), np.flatnonzero(np.diff(block)) + 1):
        found = queries[rows] @ index
        if factor is not None:
            found.data *= factor(rows[row_of(found)], found.indices)
        parts.append(strongest(found, count).copy())  # A view would keep the whole block.
    return vstack(parts, "csr")


def events_until(log: Log, until: int) -> Log:
    """The events that are no later than `until`."""
    kept = log.time <= until
    columns = log.user, log.item, log.time, log.step, log.target
    user, item, time, step, target = (column[kept] for column in columns)
    return Log(user, item, time, step, target, log.num_items)


def last_events(log: Log) -> np.ndarray:
    """``[E]``, the last event of each event's user."""
    return np.bincount(log.user).cumsum()[log.user] - 1


def by_user(log: Log, weight: Any, kept: Any = slice(None)) -> Sparse:
    """``[U, I]``, the summed `weight` of the events that are `kept`."""
    shape = int(log.user.max(initial=0)) + 1, log.num_items
    return sparse(log.user[kept], log.item[kept], weight, shape)
