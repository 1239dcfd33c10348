"""One graph of events and facts, with the ids behind its numbers."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

import numpy as np
import pyarrow as pa
import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric.data import HeteroData

from hsrec_geo.data.facts import Facts, fact_types
from hsrec_geo.data.features import check_features
from hsrec_geo.data.interactions import INTERACT, Interactions
from hsrec_geo.data.ledger import Ledger
from hsrec_geo.data.numbering import EdgeType, Numbering
from hsrec_geo.data.vocabulary import Vocabulary
from hsrec_geo.io.report import DropReport
from hsrec_geo.io.schema import Schema
from hsrec_geo.io.triples import NO_LINKS, NO_TRIPLES

C = TypeVar("C", bound="CorpusBase")


def _empty_graph() -> HeteroData:
    nothing = torch.empty(0, dtype=torch.long)
    interactions = Interactions(nothing, nothing, nothing, nothing, nothing, nothing.bool())
    return _graph({"user": 0, "item": 0, "entity": 0}, interactions, {})


@dataclass(eq=False, repr=False)
class CorpusBase:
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
    users: Vocabulary = field(default_factory=Vocabulary)
    items: Vocabulary = field(default_factory=Vocabulary)
    entities: Vocabulary = field(default_factory=Vocabulary)
    event_types: Vocabulary = field(default_factory=Vocabulary)
    relations: dict[str, str] = field(default_factory=dict)
    titles: np.ndarray = field(default_factory=lambda: np.empty(0, object))
    available: np.ndarray = field(default_factory=lambda: np.empty(0, bool))
    timed: bool = False
    schema: Schema = field(default_factory=Schema)
    report: DropReport = field(default_factory=DropReport)
    links: pa.Table = field(default_factory=lambda: NO_LINKS)
    ledger: Ledger = field(default_factory=Ledger)
    texts: np.ndarray = field(default_factory=lambda: np.empty(0, object))
    pinned: pa.Table = field(default_factory=lambda: NO_TRIPLES)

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
    def facts(self) -> Facts:
        """The graph's facts, as one list."""
        return Facts.of(self.graph, self.numbering, self.relations)

    @property
    def vocabularies(self) -> dict[str, Vocabulary]:
        """The ids of each node type."""
        return {"user": self.users, "item": self.items, "entity": self.entities}

    @property
    def numbering(self) -> Numbering:
        """How `facts` and models number the items and the entities."""
        sizes = {node_type: len(ids) for node_type, ids in self.vocabularies.items()}
        return Numbering(sizes, fact_types(self.graph))

    def node_numbers(self, node_type: str, ids: Iterable[Any]) -> np.ndarray:
        """The nodes of some items or entities, or -1 for an unknown id."""
        index = self.vocabularies[node_type].indices(ids)
        return np.where(index < 0, -1, self.numbering.nodes(node_type, index))

    def node_ids(self, nodes: np.ndarray) -> pa.Array:
        """The inverse of `node_numbers`."""
        return pa.concat_arrays([self.items.array, self.entities.array]).take(nodes)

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
            edges |= facts.edges(corpus.numbering, corpus.relations)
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
    graph[INTERACT].edge_index = torch.stack([fields.pop("user"), fields.pop("item")])
    graph[INTERACT].update(fields)
    for edge_type, edge_index in facts.items():
        graph[edge_type].edge_index = edge_index
    return graph
