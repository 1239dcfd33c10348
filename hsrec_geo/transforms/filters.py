"""Filters that drop nodes with their edges, and number the rest anew."""

from abc import abstractmethod
from dataclasses import dataclass, replace

import numpy as np
from torch_geometric.data import HeteroData
from torch_geometric.transforms import BaseTransform

from hsrec_geo.data import INTERACT, Facts
from hsrec_geo.data.base import C
from hsrec_geo.data.graphs import event_edges, numbering_of
from hsrec_geo.data.numbering import Numbering
from hsrec_geo.errors import InputError
from hsrec_geo.io import DropReport
from hsrec_geo.transforms.subgraph import keep_nodes


class NodeFilter(BaseTransform):
    """Keeps some items or entities. Users without events and entities without facts go too."""

    @property
    @abstractmethod
    def why(self) -> str:
        """The cause, as messages name it."""

    @abstractmethod
    def choose(self, graph: HeteroData, numbering: Numbering) -> dict[str, np.ndarray]:
        """A mask for each node type that it filters."""

    def forward(self, data: HeteroData) -> HeteroData:
        return keep_nodes(data, self.masks(data))

    def masks(self, graph: HeteroData) -> dict[str, np.ndarray]:
        """Marks the nodes that stay, of each type."""
        numbering, (user, item) = numbering_of(graph), event_edges(graph).cpu().numpy()
        kept = {node_type: np.ones(size, bool) for node_type, size in numbering.sizes.items()}
        kept |= self.choose(graph, numbering)
        events = kept["user"][user] & kept["item"][item]
        if not events.any():
            raise InputError(f"{self.why} leaves none of the {len(events):,} events")
        nodes = np.concatenate([kept["item"], kept["entity"]])
        facts = Facts.of(graph, numbering).distinct()
        entities = facts[nodes[facts.head] & nodes[facts.tail]].degrees(numbering)[1] > 0
        users = np.bincount(user[events], minlength=numbering.sizes["user"]) > 0
        return kept | {"user": users, "entity": entities}


@dataclass
class KCore(NodeFilter):
    """Keeps the largest part in which every user and every item has ``min_count`` events."""

    min_count: int

    @property
    def why(self) -> str:
        return f"min_count={self.min_count}"

    def choose(self, graph: HeteroData, numbering: Numbering) -> dict[str, np.ndarray]:
        users, items = numbering.sizes["user"], numbering.sizes["item"]
        user, item = event_edges(graph).cpu().long().numpy()
        events = core_edges(user, users + item, np.full(users + items, self.min_count))
        return {
            "user": np.bincount(user[events], minlength=users) >= self.min_count,
            "item": np.bincount(item[events], minlength=items) >= self.min_count,
        }


class RequireFacts(NodeFilter):
    """Drops the items that have no facts, with their events."""

    why = "require_facts=True"

    def choose(self, graph: HeteroData, numbering: Numbering) -> dict[str, np.ndarray]:
        items = Facts.of(graph, numbering).distinct().degrees(numbering)[0] > 0
        if not items.any():
            raise InputError(f"{self.why} leaves nothing: give facts with kg= or items=")
        return {"item": items}


@dataclass
class EntityCore(NodeFilter):
    """Keeps the largest part of the graph in which every entity has ``min_triples`` facts.

    All items stay, even those that are left without facts.
    """

    min_triples: int

    @property
    def why(self) -> str:
        return f"an entity with fewer than {self.min_triples} triples"

    def choose(self, graph: HeteroData, numbering: Numbering) -> dict[str, np.ndarray]:
        facts = Facts.of(graph, numbering).distinct()
        least = self.min_triples * numbering.is_entity(np.arange(numbering.num_nodes))
        core = facts[core_edges(facts.head, facts.tail, least)]
        return {"entity": core.degrees(numbering)[1] > 0}


def k_core(corpus: C, min_count: int) -> C:
    """`KCore` of a data set, whose ids, titles and record of losses follow."""
    return _filtered(corpus, KCore(min_count))


def require_facts(corpus: C) -> C:
    """`RequireFacts` of a data set."""
    return _filtered(corpus, RequireFacts())


def entity_core(corpus: C, min_triples: int) -> C:
    """`EntityCore` of a data set."""
    return _filtered(corpus, EntityCore(min_triples))


def _filtered(corpus: C, transform: NodeFilter) -> C:
    corpus = corpus.rebuild()  # This checks any features that were set on the graph.
    kept = transform.masks(corpus.graph)
    graph, items, report = keep_nodes(corpus.graph, kept), kept["item"], DropReport()
    before, after = _counts(corpus.graph), _counts(graph)
    for what in before:
        report.drop(before[what] - after[what], what, transform.why, asked=True)
    return replace(
        corpus,
        graph=graph,
        users=corpus.users.select(kept["user"]),
        items=corpus.items.select(items),
        entities=corpus.entities.select(kept["entity"]),
        titles=corpus.titles[items],
        texts=corpus.texts[items],
        available=corpus.available[items],
        report=corpus.report + report,
    )


def _counts(graph: HeteroData) -> dict[str, int]:
    users, items = graph["user"].num_nodes, graph["item"].num_nodes
    events = graph[INTERACT].num_edges
    return {"users": users, "items": items, "events": events, "facts": graph.num_edges - events}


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
