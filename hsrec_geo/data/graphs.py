"""Reads any `HeteroData`: its sizes, facts and events, checked unless it is a corpus's own."""

from dataclasses import dataclass

import hsrec_geo.pyg  # noqa: F401

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hsrec_geo import limits
from hsrec_geo.data.base import C
from hsrec_geo.data.events import INTERACT
from hsrec_geo.data.facts import Facts, fact_types, name_relations
from hsrec_geo.data.features import check_features
from hsrec_geo.data.interactions import Interactions
from hsrec_geo.data.numbering import EdgeType, Numbering
from hsrec_geo.data.vocabulary import Vocabulary
from hsrec_geo.errors import InputError
from hsrec_geo.io.report import DropReport
from hsrec_geo.io.schema import Schema
from hsrec_geo.io.times import UNITS, unit_of

NODE_TYPES = ("user", "item", "entity")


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


def numbering_of(graph: HeteroData) -> Numbering:
    """The numbering of any graph."""
    if is_from_corpus(graph):
        return Numbering({name: graph[name].num_nodes for name in NODE_TYPES}, fact_types(graph))
    return checked_numbering(graph)


def events_of(graph: HeteroData, mask: Tensor | None = None) -> GraphEvents:
    """The events that `mask` marks, in the order of the graph's edges, on the graph's device."""
    num_users, edges = numbering_of(graph).sizes["user"], event_edges(graph)
    if mask is not None and (mask.dtype != torch.bool or mask.shape != edges.shape[1:]):
        raise InputError(f"the mask must have one bool for each of the {edges.size(1)} events")
    keep, unit = slice(None) if mask is None else mask, None
    if is_from_corpus(graph):
        events = Interactions.of(graph)
    else:
        (events, unit), keep = sorted_events(graph, mask), slice(None)
    columns = {name: x[keep].to(edges.device) for name, x in vars(events).items() if x is not None}
    return GraphEvents(Interactions(**columns), num_users, UNITS[unit or "ns"])


def event_edges(graph: HeteroData) -> Tensor:
    """``[2, E]``, the user and the item of each event."""
    if INTERACT not in graph.edge_types:
        raise InputError(f"events must be {INTERACT} edges; the graph has {graph.edge_types}")
    return graph[INTERACT].edge_index


def reverse_types(graph: HeteroData) -> dict[EdgeType, EdgeType]:
    """The ``rev_`` edge types of ``ToUndirected``, by the types that they mirror."""
    named = {(s, name, t): (t, f"rev_{name}", s) for s, name, t in graph.edge_types}
    return {forward: reverse for forward, reverse in named.items() if reverse in named}


def is_from_corpus(graph: HeteroData) -> bool:
    """Whether a graph has our fields and our order, and has gained no edges at its users."""
    if [key for key in graph.edge_types if "user" in key[::2]] != [INTERACT]:
        return False
    edges, fields = graph[INTERACT], {"edge_index", "time", "step", "kind", "target"}
    if set(graph.node_types) != set(NODE_TYPES) or not fields <= set(edges.keys()):
        return False
    user, later = edges.edge_index[0], edges.time[1:] >= edges.time[:-1]
    return bool(((user[1:] > user[:-1]) | ((user[1:] == user[:-1]) & later)).all())


def checked_numbering(graph: HeteroData) -> Numbering:
    """The numbering of a user's own graph, whose ``rev_`` edges and edges at users are no facts."""
    edges = {key: _edge_index(graph, key) for key in graph.edge_types}
    reverses = set(reverse_types(graph).values())
    return Numbering(
        {node_type: _size(graph, edges, node_type) for node_type in NODE_TYPES},
        [key for key in edges if "user" not in key[::2] and key not in reverses],
    )


def event_column(graph: HeteroData, name: str) -> np.ndarray:
    """An attribute of the events, in the order of their edges."""
    column = torch.as_tensor(graph[INTERACT][name]).detach().cpu().numpy()
    if column.shape != (count := event_edges(graph).shape[1:]):
        raise InputError(f"{name} must have one value for each of the {count[0]} events")
    return column


def sorted_events(graph: HeteroData, mask: Tensor | None = None) -> tuple[Interactions, str | None]:
    """The marked events of a user's own graph, and the unit that their times were in."""
    user, item = event_edges(graph).cpu().long().numpy()
    names = {"time", "kind", "target", "rating"}.intersection(graph[INTERACT].keys())
    given = {name: event_column(graph, name) for name in names}
    if not len(user):
        raise InputError("the graph has no events")
    time, unit = given.get("time", np.arange(len(user))), None
    if "time" in given:
        if time.dtype.kind not in "iu":
            raise InputError(f"time must be int64, as {time.dtype} cannot keep events apart")
        unit = unit_of(time)
        time = time.astype(np.int64) * UNITS[unit]
    kind = given.get("kind", np.zeros_like(user)).astype(np.int64)
    if kind.min() < 0:
        raise InputError("kind must number the event types from 0")
    limits.EVENT_TYPES.check(int(kind.max()) + 1, "the graph's kind")
    target = given.get("target", np.ones_like(user)).astype(bool)
    columns = {"user": user, "item": item, "time": time, "kind": kind, "target": target}
    if "rating" in given:
        columns["rating"] = given["rating"].astype(np.float32)
    keep = slice(None) if mask is None else mask.cpu().numpy()
    return Interactions.sort(**{name: column[keep] for name, column in columns.items()}), unit


def _edge_index(graph: HeteroData, key: EdgeType) -> np.ndarray:
    if not {key[0], key[2]} <= set(NODE_TYPES):
        raise InputError(f"the graph has {key} edges, but node types must be among {NODE_TYPES}")
    index = graph[key].get("edge_index")
    if not torch.is_tensor(index) or index.is_floating_point() or index.shape[:-1] != (2,):
        raise InputError(f"the {key} edges need an integer edge_index of shape [2, E]")
    if index.numel() and index.min() < 0:
        raise InputError(f"the {key} edges have a negative node number")
    return index.detach().cpu().long().numpy()


def _size(graph: HeteroData, edges: dict[EdgeType, np.ndarray], node_type: str) -> int:
    """Returns the stated number of nodes or, failing that, as many as the edges need."""
    ends = [
        index[row] for key, index in edges.items() for row in (0, 1) if key[2 * row] == node_type
    ]
    needed = max((int(nodes.max(initial=-1)) + 1 for nodes in ends), default=0)
    store = graph[node_type] if node_type in graph.node_types else {}
    shape = getattr(store.get("x"), "shape", ())
    size = store["num_nodes"] if "num_nodes" in store else shape[0] if shape else needed
    if size < needed:
        raise InputError(f"the graph has {size} {node_type} nodes, but an edge at {needed - 1}")
    limits.UNUSED_NODES.check(
        size - sum(map(len, ends)), f"the graph, with {size:,} {node_type} nodes,"
    )
    return size


def adopt_graph(empty: C, graph: HeteroData) -> C:
    """Fills an empty corpus from a graph, which is left as it is. Node numbers become the ids.

    The graph needs ``("user", "interact", "item")`` edges, which may carry an integer ``time`` in
    any unit of Unix time, and ``kind``, ``target`` and ``rating``. Edges among ``item`` and
    ``entity`` nodes are facts. The ``rev_`` edges of ``ToUndirected`` are ignored. The items' ``x``
    becomes their features.
    """
    numbering = checked_numbering(graph)
    users, items, entities = (Vocabulary(np.arange(size)) for size in numbering.sizes.values())
    interactions, unit = sorted_events(graph)
    kinds = np.arange(int(interactions.kind.max()) + 1 if interactions.kind.any() else 0)
    target = [str(kind) for kind in interactions.kind[interactions.target].unique().tolist()]
    relations = name_relations({}, (name for _, name, _ in numbering.fact_types))
    x = graph["item"].get("x") if "item" in graph.node_types else None
    return empty.rebuild(
        interactions,
        Facts.of(graph, numbering, relations.values()),
        None if x is None else check_features(x, items.array).clone(),
        users=users,
        items=items,
        entities=entities,
        event_types=Vocabulary(kinds),
        relations=relations,
        titles=np.full(len(items), None),
        texts=np.full(len(items), None),
        available=np.ones(len(items), bool),
        timed=unit is not None,
        schema=Schema(
            type_column="type" if len(kinds) else None,
            target=target if len(kinds) else [],
            date_format=unit,
            settled=True,
        ),
        report=_unused(graph, numbering),
    )


def _unused(graph: HeteroData, numbering: Numbering) -> DropReport:
    report, read = DropReport(), {*numbering.fact_types, *reverse_types(graph).values()}
    for key in fact_types(graph):
        if key not in read:
            report.drop(graph[key].num_edges, "edges", f"{key} are neither events nor facts")
    used = {"item": {"x"}, INTERACT: {"time", "step", "kind", "target", "rating", "part", "origin"}}
    for key, store in (*graph.node_items(), *graph.edge_items()):
        for name in sorted(set(store.keys()) - used.get(key, set()) - {"num_nodes", "edge_index"}):
            if not (isinstance(key, tuple) and key[1].startswith("rev_")):
                report.drop(1, "attributes", f"no model reads graph[{key!r}].{name}")
    return report
