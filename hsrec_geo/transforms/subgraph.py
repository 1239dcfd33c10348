"""Parts of a `HeteroData`, in which every attribute stays with its node or edge.

`HeteroData.subgraph` fails on lists, such as one of titles, and `edge_subgraph` would leave the
``rev_`` edges of those that it removes.
"""

from collections.abc import Mapping
from copy import copy
from itertools import compress
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hsrec_geo.data import INTERACT
from hsrec_geo.data.graphs import is_from_corpus, numbering_of, reverse_types
from hsrec_geo.data.numbering import EdgeType


def edges_of(graph: HeteroData, edge_type: EdgeType) -> np.ndarray:
    """``[2, E]``, the ends of the edges of one type."""
    return graph[edge_type].edge_index.cpu().long().numpy()


def mirrors(graph: HeteroData) -> dict[EdgeType, EdgeType]:
    """`reverse_types`, less those that a corpus holds as facts of their own."""
    stated = set(numbering_of(graph).fact_types)
    return {key: mirror for key, mirror in reverse_types(graph).items() if mirror not in stated}


def keep_nodes(graph: HeteroData, kept: Mapping[str, np.ndarray]) -> HeteroData:
    """The nodes under a mask for each type, numbered anew, and the edges among them.

    Edge types that are left empty go.
    """
    edges = {}
    for key in graph.edge_types:
        head, tail = edges_of(graph, key)
        edges[key] = kept[key[0]][head] & kept[key[2]][tail]
    graph = _with_edges(graph, edges)
    numbers = {node_type: torch.from_numpy(mask.cumsum() - 1) for node_type, mask in kept.items()}
    for key, store in graph.edge_items():
        index = store.edge_index
        ends = [numbers[key[2 * row]].to(index)[index[row].long()] for row in (0, 1)]
        store.edge_index = torch.stack(ends)
        if not edges[key].any():
            del graph[key]
    for node_type in kept.keys() & graph.node_types:
        _select(graph[node_type], kept[node_type])
        graph[node_type].num_nodes = int(kept[node_type].sum())
    return graph


def keep_edges(graph: HeteroData, kept: Mapping[EdgeType, np.ndarray]) -> HeteroData:
    """The edges under masks for some types, with their ``rev_`` edges. Nodes keep their numbers."""
    edges = dict(kept)
    for key, mirror in mirrors(graph).items():
        if key in kept:
            (head, tail), back = edges_of(graph, key)[:, ~kept[key]], edges_of(graph, mirror)
            edges[mirror] = ~np.isin(back[1] << 32 | back[0], head << 32 | tail)
    return _with_edges(graph, edges)


def sized(graph: HeteroData) -> HeteroData:
    """A shallow copy that states its sizes, so that no node vanishes with its edges."""
    graph = copy(graph)
    for node_type, size in numbering_of(graph).sizes.items():
        if size:
            graph[node_type].num_nodes = size
    return graph


def _with_edges(graph: HeteroData, kept: Mapping[EdgeType, np.ndarray]) -> HeteroData:
    graph, has_steps = sized(graph), is_from_corpus(graph)
    for key, mask in kept.items():
        index = graph[key].pop("edge_index")
        _select(graph[key], mask)
        graph[key].edge_index = index[:, torch.from_numpy(mask)]
    if has_steps and INTERACT in kept:
        graph[INTERACT].step = graph[INTERACT].step.unique_consecutive(return_inverse=True)[1]
    return graph


def _select(store: Any, kept: np.ndarray) -> None:
    """Cuts down each attribute that has an entry for every node or edge."""
    for name, value in list(store.items()):
        if isinstance(value, list | tuple) and len(value) == len(kept):
            store[name] = list(compress(value, kept))
        elif isinstance(value, Tensor) and value.shape[:1] == kept.shape:  # It may be sparse.
            store[name] = value.index_select(
                0, torch.from_numpy(kept).nonzero()[:, 0].to(value.device)
            )
        elif getattr(value, "shape", ())[:1] == kept.shape:
            store[name] = value[kept]
