"""Makes a corpus of a user's own ``HeteroData``."""

import numpy as np
from torch_geometric.data import HeteroData

from hsrec_geo.data.base import C
from hsrec_geo.data.facts import Facts, fact_types, name_relations
from hsrec_geo.data.features import check_features
from hsrec_geo.data.graphs import checked_numbering, reverse_types, sorted_events
from hsrec_geo.data.interactions import INTERACT
from hsrec_geo.data.numbering import Numbering
from hsrec_geo.data.vocabulary import Vocabulary
from hsrec_geo.io.report import DropReport
from hsrec_geo.io.schema import Schema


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
