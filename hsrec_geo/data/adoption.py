"""Makes a corpus of a user's own ``HeteroData``."""

from typing import TypeVar

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hsrec_geo import limits
from hsrec_geo.data.corpus import Corpus
from hsrec_geo.data.facts import EdgeType, Facts, fact_types, name_relations
from hsrec_geo.data.features import check_features
from hsrec_geo.data.interactions import INTERACT, Interactions
from hsrec_geo.data.vocabulary import Vocabulary
from hsrec_geo.errors import InputError
from hsrec_geo.io.report import Report
from hsrec_geo.io.schema import Schema
from hsrec_geo.io.times import UNITS, unit_of

C = TypeVar("C", bound=Corpus)

_NODE_TYPES = ("user", "item", "entity")


def adopt_graph(empty: C, graph: HeteroData, part: Tensor | None = None) -> C:
    """Fills an empty corpus from a graph, which is left as it is. Node numbers become the ids.

    The graph needs ``("user", "interact", "item")`` edges, which may carry an integer ``time`` in
    any unit of Unix time, and ``kind``, ``target`` and ``rating``. Edges among ``item`` and
    ``entity`` nodes are facts. The ``rev_`` edges of ``ToUndirected`` are ignored. The items' ``x``
    becomes their features. `part` is each event's part of a split, in the order of the edges.
    """
    if INTERACT not in graph.edge_types:
        raise InputError(f"the graph has no {INTERACT} edges, only {graph.edge_types}")
    edges = {key: _edge_index(graph, key) for key in graph.edge_types}
    users, items, entities = (Vocabulary(np.arange(_size(graph, edges, t))) for t in _NODE_TYPES)
    interactions, unit = _events(graph, edges[INTERACT], part)
    kinds = np.arange(int(interactions.kind.max()) + 1 if interactions.kind.any() else 0)
    target = [str(kind) for kind in interactions.kind[interactions.target].unique().tolist()]

    report, stated = Report(), []
    for key in fact_types(graph):
        source, name, destination = key
        if name.startswith("rev_") and (destination, name[4:], source) in edges:
            continue
        if "user" in (source, destination):
            report.drop(edges[key].shape[1], "edges", f"{key} are neither events nor facts")
        else:
            stated.append(key)
    _report_unused(graph, report)
    relations = name_relations({}, (name for _, name, _ in stated))
    number = {name: position for position, name in enumerate(relations.values())}
    facts = Facts.join(Facts.of_edges(key[0], number[key[1]], key[2], edges[key]) for key in stated)
    x = graph["item"].get("x") if "item" in graph.node_types else None
    return empty.rebuild(
        interactions,
        facts,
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
        report=report,
    )


def _report_unused(graph: HeteroData, report: Report) -> None:
    used = {"item": {"x"}, INTERACT: {"time", "step", "kind", "target", "rating", "part", "origin"}}
    for key, store in (*graph.node_items(), *graph.edge_items()):
        for name in sorted(set(store.keys()) - used.get(key, set()) - {"num_nodes", "edge_index"}):
            if not (isinstance(key, tuple) and key[1].startswith("rev_")):
                report.drop(1, "attributes", f"no model reads graph[{key!r}].{name}")


def _edge_index(graph: HeteroData, key: EdgeType) -> np.ndarray:
    if not {key[0], key[2]} <= set(_NODE_TYPES):
        raise InputError(f"the graph has {key} edges, but node types must be among {_NODE_TYPES}")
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


def _events(
    graph: HeteroData, edges: np.ndarray, part: Tensor | None
) -> tuple[Interactions, str | None]:
    """Returns the sorted events, and the unit that their times were in."""
    (user, item), given = edges, {}
    for name in {"time", "kind", "target", "rating"}.intersection(graph[INTERACT].keys()):
        given[name] = torch.as_tensor(graph[INTERACT][name]).detach().cpu().numpy()
        if given[name].shape != user.shape:
            raise InputError(f"{name} must have one value for each of the {len(user)} events")
    if not len(user):
        raise InputError("the graph has no events")
    time, unit = given.get("time", np.arange(len(user))), None
    if "time" in given:
        if time.dtype.kind not in "iu":
            raise InputError(f"time must be int64, as {time.dtype} cannot keep events apart")
        unit = unit_of(time)
        time = time.astype(np.int64) * UNITS[unit]
    columns = {
        "kind": given.get("kind", np.zeros_like(user)).astype(np.int64),
        "target": given.get("target", np.ones_like(user)).astype(bool),
    }
    if columns["kind"].min() < 0:
        raise InputError("kind must number the event types from 0")
    limits.EVENT_TYPES.check(int(columns["kind"].max()) + 1, "the graph's kind")
    if "rating" in given:
        columns["rating"] = given["rating"].astype(np.float32)
    if part is not None:
        columns["part"] = part.cpu().numpy().astype(np.int8)
    return Interactions.sort(user=user, item=item, time=time, **columns), unit
