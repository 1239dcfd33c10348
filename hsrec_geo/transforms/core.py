"""The core of a graph: its largest part in which every node has enough edges."""

import numpy as np


def core_edges(head: np.ndarray, tail: np.ndarray, least: np.ndarray) -> np.ndarray:
    """Marks the edges that are left once every node has its ``least`` degree, or no edge.

    A round visits only the nodes that the last one weakened, so a long chain takes linear time.

    Args:
        head: One end of each edge, ``[E]``.
        tail: The other, ``[E]``.
        least: The degree that each node needs, ``[N]``.
    """
    from scipy.sparse import csc_array  # Slow to import, and of no use for serving.

    ends, kept = np.column_stack([head, tail]), np.ones(len(head), bool)
    entries = np.ones(ends.size, bool), ends.ravel(), np.arange(0, ends.size + 1, 2)
    edges_of = csc_array(entries, shape=(len(least), len(ends))).tocsr()
    degree = np.diff(edges_of.indptr).astype(np.int64)
    weak = np.flatnonzero(degree < least)
    while len(weak):
        edges = edges_of[weak].indices
        edges = np.unique(edges[kept[edges]])
        kept[edges] = False
        nodes, lost = np.unique(ends[edges], return_counts=True)
        degree[nodes] -= lost
        weak = nodes[(degree[nodes] > 0) & (degree[nodes] < least[nodes])]
    return kept
