"""A corpus, and the ways to change and to store it."""

from collections.abc import Iterable
from dataclasses import asdict, fields, replace
from typing import Any, Self

import pyarrow as pa
import torch

from hsrec_geo.data.base import CorpusBase
from hsrec_geo.data.facts import fact_types
from hsrec_geo.data.features import Features, features_table, read_features
from hsrec_geo.data.growth import grow
from hsrec_geo.data.interactions import Interactions
from hsrec_geo.data.parts import Parts
from hsrec_geo.data.records import Records, StoredRecords
from hsrec_geo.io.cells import TEXT
from hsrec_geo.io.report import DropReport
from hsrec_geo.io.sources import Source


class Corpus(CorpusBase):
    """Events and facts. No method changes a corpus: each returns a new one."""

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
        report = DropReport()
        features = read_features(x, self.items, report, ids=items, encoding=self.schema.encoding)
        return self.rebuild(features=features, report=self.report + report)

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
        columns = vars(replace(self.events, part=None))
        events = {name: x for name, x in columns.items() if x is not None}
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
        corpus, stored = cls(), StoredRecords.from_tables(meta, tables)
        for edge_type in meta["edge_types"]:
            corpus.graph[tuple(edge_type)].edge_index = torch.empty(2, 0, dtype=torch.long)
        own = {field.name: getattr(stored, field.name) for field in fields(Records)}
        corpus = corpus.rebuild(Interactions.from_numpy(stored.events), stored.facts, **own)
        return corpus.with_features(tables["features"]) if "features" in tables else corpus
