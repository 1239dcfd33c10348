"""One graph of events and facts, with the ids behind its numbers."""

import logging
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric.data import HeteroData

from hsrec_geo.data.facts import Facts, fact_types
from hsrec_geo.data.features import Features, check_features, features_table, read_features
from hsrec_geo.data.growth import grow
from hsrec_geo.data.interactions import INTERACT, UNDATED, Interactions
from hsrec_geo.data.ledger import Ledger
from hsrec_geo.data.numbering import EdgeType, Numbering
from hsrec_geo.data.parts import Parts
from hsrec_geo.data.vocabulary import Vocabulary
from hsrec_geo.io.cells import TEXT, sample, to_ids
from hsrec_geo.io.report import Report
from hsrec_geo.io.schema import Schema
from hsrec_geo.io.sources import Source
from hsrec_geo.io.triples import NO_LINKS, NO_TRIPLES

logger = logging.getLogger(__name__)


def _empty_graph() -> HeteroData:
    nothing = torch.empty(0, dtype=torch.long)
    interactions = Interactions(nothing, nothing, nothing, nothing, nothing, nothing.bool())
    return _graph({"user": 0, "item": 0, "entity": 0}, interactions, {})


@dataclass(eq=False, repr=False)
class Corpus:
    """Events and facts. No method changes a corpus: each returns a new one.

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
    report: Report = field(default_factory=Report)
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

    def extend(
        self,
        events: Source | Parts | None = None,
        kg: Source | None = None,
        items: Source | None = None,
        links: Source | None = None,
        features: Features | None = None,
    ) -> Self:
        """Adds tables. Every node, event type and edge type keeps its number.

        Args:
            events: Who did what, and when. Events that are already held are not doubled. A given
                split does not outlast new events.
            kg: Facts as triples: head, relation, tail. Or the folder of an OGB knowledge graph.
            items: An item table, whose rows replace what the items' earlier rows said.
            links: Items, and the entities of ``kg`` that they are.
            features: As for :meth:`with_features`, but the items that it lacks keep theirs.
        """
        return grow(self, events, kg, items, links, features)

    def with_features(self, x: Features, items: Iterable[Any] | None = None) -> Self:
        """Gives the items dense features, in place of any that they had.

        Args:
            x: A matrix, a frame indexed by item id, or a table or file with the columns ``item``
                and ``vector``. The items that it lacks get zeros.
            items: The id of each row of a matrix. By default, the rows follow :attr:`items`.
        """
        report = Report()
        features = read_features(x, self.items, report, ids=items, encoding=self.schema.encoding)
        return self.rebuild(features=features, report=self.report + report)

    def forget(self, users: Iterable[Any] | None = None) -> Self:
        """Erases the events and ids of some users, or of all. The others keep their numbers.

        A log that is added later does not bring back the old events of users who were named here.
        Unknown ones are named in a warning.
        """
        erased = np.full(len(self.users), users is None)
        ledger = Ledger(forgotten=self.ledger.forgotten)  # Every table may come again.
        if users is not None:
            ids = to_ids(users)
            indices = self.users.indices(ids)
            if (indices < 0).any():
                logger.warning("Unknown, so not forgotten: %s", sample(ids.filter(indices < 0), 20))
            erased[indices[indices >= 0]] = True
            ledger = self._ledger_without(erased)
        kept = self.interactions.select(~erased[self.interactions.user.numpy()])
        return self.rebuild(kept, users=self.users.erase(erased), ledger=ledger)

    def _ledger_without(self, erased: np.ndarray) -> Ledger:
        events = self.interactions.columns()
        user, origin = events["user"], events.get("origin", np.zeros_like(events["user"]))
        numbers = np.flatnonzero(erased)
        ids = self.users.ids(numbers).tolist()
        if not self.timed:
            rows = np.bincount(user, minlength=len(erased))[numbers].tolist()
            starts = [
                n + (self.ledger.start_of(id_) or 0) for id_, n in zip(ids, rows, strict=True)
            ]
            return self.ledger.forgetting(dict(zip(ids, starts, strict=True)), ())
        # The end of that second, so as not to keep the last time of whoever was the latest.
        start = (int(events["time"].max(initial=0)) // 10**9 + 1) * 10**9 - 1
        open_ = erased[user] & (origin & UNDATED > 0)
        pairs = self.users.ids(user[open_]), self.items.ids(events["item"][open_])
        return self.ledger.forgetting(dict.fromkeys(ids, start), zip(*pairs, strict=True))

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

    def to_tables(self) -> tuple[dict[str, Any], dict[str, pa.Table]]:
        """Returns the corpus as values for JSON and tables for Parquet, without a given split."""
        meta = {
            "event_types": self.event_types.ids().tolist(),
            "relations": [list(names) for names in self.relations.items()],
            "edge_types": [list(edge_type) for edge_type in fact_types(self.graph)],
            "timed": self.timed,
            "schema": asdict(self.schema),
            "report": asdict(self.report),
        }
        words = {"title": pa.array(self.titles, TEXT), "text": pa.array(self.texts, TEXT)}
        fields = vars(replace(self.interactions, part=None))
        events = {name: x.numpy() for name, x in fields.items() if x is not None}
        tables = {
            "users": pa.table({"id": self.users.array}),
            "items": pa.table({"id": self.items.array, **words, "available": self.available}),
            "entities": pa.table({"id": self.entities.array}),
            "events": pa.table(events),
            "facts": pa.table(vars(self.facts.flip_entities(len(self.items)))),
            "links": self.links,
        } | self.ledger.to_tables()
        if len(self.pinned):
            tables["pinned"] = self.pinned
        if (features := self.features) is not None:
            tables["features"] = features_table(features, self.items)
        return meta, tables

    @classmethod
    def from_tables(cls, meta: dict[str, Any], tables: dict[str, pa.Table]) -> Self:
        """Restores what :meth:`to_tables` returned."""

        def arrays(name: str) -> dict[str, np.ndarray]:
            table = tables[name]
            return {column: table[column].to_numpy().copy() for column in table.column_names}

        corpus, items = cls(), arrays("items")
        for edge_type in meta["edge_types"]:
            corpus.graph[tuple(edge_type)].edge_index = torch.empty(2, 0, dtype=torch.long)
        corpus = corpus.rebuild(
            Interactions(**{name: torch.from_numpy(x) for name, x in arrays("events").items()}),
            Facts(**arrays("facts")).flip_entities(len(items["id"])),
            users=Vocabulary(tables["users"]["id"]),
            items=Vocabulary(tables["items"]["id"]),
            entities=Vocabulary(tables["entities"]["id"]),
            event_types=Vocabulary(meta["event_types"]),
            relations=dict(meta["relations"]),
            titles=items["title"],
            texts=items.get("text", np.full(len(items["id"]), None)),
            available=items["available"],
            timed=meta["timed"],
            schema=Schema(**meta["schema"]),
            report=Report(**meta["report"]),
            links=tables["links"],
            ledger=Ledger.from_tables(tables),
            pinned=tables.get("pinned", NO_TRIPLES),
        )
        return corpus.with_features(tables["features"]) if "features" in tables else corpus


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
