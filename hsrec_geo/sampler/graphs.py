"""What to read from a `HeteroData`. A `Corpus`'s is trusted; any other is adopted first."""

from copy import copy
from dataclasses import dataclass

import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hsrec_geo.data import INTERACT, Corpus, Interactions, adopt_graph, fact_types
from hsrec_geo.data.facts import EdgeType
from hsrec_geo.errors import InputError
from hsrec_geo.io.times import UNITS


@dataclass(frozen=True)
class GraphEvents:
    """A graph's events, sorted by user and time.

    Attributes:
        events: Their columns, as a `Corpus` has them.
        num_users: Number of users, with or without events.
        tick: What the graph's own times were multiplied by, to give nanoseconds.
    """

    events: Interactions
    num_users: int
    tick: int


def events_of(graph: HeteroData, mask: Tensor | None = None) -> GraphEvents:
    """The events that `mask` marks, in the order of the graph's edges, on the graph's device."""
    if INTERACT not in graph.edge_types:
        raise InputError(f"events must be {INTERACT} edges; the graph has {graph.edge_types}")
    edges, tick = graph[INTERACT], 1
    if mask is not None and (mask.dtype != torch.bool or mask.shape != (edges.num_edges,)):
        raise InputError(f"the mask must have one bool for each of the {edges.num_edges} events")
    if not _is_from_corpus(graph):
        corpus = adopt_graph(Corpus(), graph, part=None if mask is None else ~mask)
        graph = corpus.graph.to(edges.edge_index.device)
        tick = UNITS[corpus.schema.date_format or "ns"]
        mask = None if mask is None else graph[INTERACT].part == 0
    columns = vars(Interactions.of(graph))
    if mask is not None:
        columns = {name: x[mask] for name, x in columns.items() if x is not None}
    return GraphEvents(Interactions(**columns), graph["user"].num_nodes, tick)


def facts_of(graph: HeteroData) -> tuple[int, int, list[EdgeType]]:
    """The numbers of items and of entities, and the edge types that state facts, in order."""
    if _is_from_corpus(graph):
        return graph["item"].num_nodes, graph["entity"].num_nodes, fact_types(graph)
    # Adoption asks for an event, but facts need none.
    graph, events = copy(graph), torch.zeros(2, 1, dtype=torch.int64)
    if INTERACT in graph.edge_types and graph[INTERACT].num_edges:
        events = graph[INTERACT].get("edge_index")
    del graph[INTERACT]
    graph[INTERACT].edge_index = events
    corpus = adopt_graph(Corpus(), graph)
    names = set(corpus.relations.values())
    stated = [kind for kind in _without_users(graph) if kind[1] in names]
    return len(corpus.items), len(corpus.entities), stated


def _is_from_corpus(graph: HeteroData) -> bool:
    """Whether a graph has our fields and our order, and has gained no edges at its users."""
    if set(graph.edge_types) - set(_without_users(graph)) != {INTERACT}:
        return False
    if set(graph.node_types) != {"user", "item", "entity"}:
        return False
    edges = graph[INTERACT]
    if not {"time", "step", "kind", "target"} <= set(edges.keys()):
        return False
    onward = edges.edge_index[0].diff()
    return bool(((onward > 0) | ((onward == 0) & (edges.time[1:] >= edges.time[:-1]))).all())


def _without_users(graph: HeteroData) -> list[EdgeType]:
    return [kind for kind in graph.edge_types if "user" not in (kind[0], kind[2])]
