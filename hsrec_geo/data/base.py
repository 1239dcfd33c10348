"""One graph of events and facts, with the ids behind its numbers."""

from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

import hsrec_geo.pyg  # noqa: F401

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric.data import HeteroData

from hsrec_geo.data.events import INTERACT, EventArrays
from hsrec_geo.data.facts import Facts, fact_types
from hsrec_geo.data.features import check_features
from hsrec_geo.data.interactions import Interactions
from hsrec_geo.data.numbering import EdgeType
from hsrec_geo.data.records import Records

C = TypeVar("C", bound="CorpusBase")


def _empty_graph() -> HeteroData:
    nothing = torch.empty(0, dtype=torch.long)
    interactions = Interactions(nothing, nothing, nothing, nothing, nothing, nothing.bool())
    return _graph({"user": 0, "item": 0, "entity": 0}, interactions, {})


@dataclass(eq=False, repr=False)
class CorpusBase(Records):
    """What a `Corpus` holds. The code that adds tables to one needs only this.

    Attributes:
        graph: Nodes ``user``, ``item`` and ``entity``. The ``INTERACT`` edges carry the fields
            of :class:`Interactions`. Every other edge type holds distinct facts, in one direction.
            The ``item`` nodes may have :attr:`features`, as ``x``.
        users: The ids of the ``user`` nodes.
        items: The ids of the ``item`` nodes: the catalogue.
        entities: The ids of the ``entity`` nodes.
        event_types: The names behind the edges' ``kind``. Empty without a type column.
        relations: The user's name for each relation, by its name in the graph.
        titles: Each item's title, or ``None``.
        texts: Each item's description, as plain text, or ``None``.
        available: Whether each item may be recommended.
        timed: Whether ``time`` holds Unix nanoseconds, not row numbers.
        schema: The columns and formats that were chosen.
        report: What was dropped, and why.
        links: The user's table of items and the entities that they are, if one was given.
        ledger: Digests of what was added and of who was forgotten.
        pinned: The facts that came as triples but look like those of the item table, by their ids.
            No later row of that table takes them back.
    """

    graph: HeteroData = field(default_factory=_empty_graph)

    def __repr__(self) -> str:
        events = self.graph[INTERACT].num_edges
        return (
            f"{type(self).__name__}({len(self.users):,} users, {len(self.items):,} items,"
            f" {events:,} events, {self.graph.num_edges - events:,} facts)"
        )

    @property
    def interactions(self) -> Interactions:
        """The graph's events."""
        return Interactions.of(self.graph)

    @property
    def events(self) -> EventArrays:
        """The same, as arrays."""
        return self.interactions.numpy()

    @property
    def facts(self) -> Facts:
        """The graph's facts, as one list."""
        return Facts.of(self.graph, self.numbering, self.relations)

    @property
    def features(self) -> Tensor | None:
        """``[items, D]`` in float32: ``graph["item"].x``, checked. Zeros stand for "none"."""
        x = self.graph["item"].get("x")
        return None if x is None else check_features(x, self.items.array)

    def label(self, node_type: str, index: int) -> str:
        """Names a node for a reader: an item by its title, ``director:Ann Lee`` as ``Ann Lee``."""
        if node_type == "user":
            return str(self.users.ids(index))
        if node_type == "item":
            return str(self.titles[index] or self.items.ids(index))
        entity = str(self.entities.ids(index))
        prefixes = [name for name in self.relations.values() if entity.startswith(f"{name}:")]
        return entity[len(max(prefixes, key=len)) + 1 :] if prefixes else entity

    def with_events(self, events: EventArrays, **fields: Any) -> Self:
        return self.rebuild(Interactions.from_numpy(events), **fields)

    def _fact_types(self) -> list[EdgeType]:
        return fact_types(self.graph)

    def rebuild(
        self,
        interactions: Interactions | None = None,
        facts: Facts | None = None,
        features: Tensor | None = None,
        **fields: Any,
    ) -> Self:
        """Returns a corpus with other events, facts, features or fields, and a graph to fit.

        Edge types keep their order, and new ones follow. New items get zeros for features.
        """
        corpus = replace(self, **fields)
        edges = {key: self.graph[key].edge_index for key in fact_types(self.graph)}
        if facts is not None:
            edges = {key: edge_index[:, :0] for key, edge_index in edges.items()}
            found = facts.edges(corpus.numbering, corpus.relations)
            edges |= {key: torch.from_numpy(index) for key, index in found.items()}
        events = self.interactions if interactions is None else interactions
        corpus.graph = _graph(corpus.numbering.sizes, events, edges)
        if (x := self.features if features is None else features) is not None:
            added = len(corpus.items) - len(x)
            corpus.graph["item"].x = F.pad(x, (0, 0, 0, added)) if added > 0 else x
        return corpus


def _graph(
    sizes: dict[str, int], interactions: Interactions, facts: dict[EdgeType, Tensor]
) -> HeteroData:
    graph = HeteroData()
    for node_type, size in sizes.items():
        graph[node_type].num_nodes = size
    fields = {name: x for name, x in vars(interactions).items() if x is not None}
    graph[INTERACT].edge_index = interactions.edge_index
    graph[INTERACT].update({name: x for name, x in fields.items() if name not in ("user", "item")})
    for edge_type, edge_index in facts.items():
        graph[edge_type].edge_index = edge_index
    return graph
