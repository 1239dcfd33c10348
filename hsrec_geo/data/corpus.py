"""A corpus, and the ways to change and to store it."""

import logging
from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import torch

from hsrec_geo.data.base import CorpusBase
from hsrec_geo.data.facts import Facts, fact_types
from hsrec_geo.data.features import Features, features_table, read_features
from hsrec_geo.data.growth import grow
from hsrec_geo.data.interactions import UNDATED, Interactions
from hsrec_geo.data.ledger import Ledger
from hsrec_geo.data.parts import Parts
from hsrec_geo.data.vocabulary import Vocabulary
from hsrec_geo.io.cells import TEXT, sample, to_ids
from hsrec_geo.io.report import DropReport
from hsrec_geo.io.schema import Schema
from hsrec_geo.io.sources import Source
from hsrec_geo.io.triples import NO_TRIPLES

logger = logging.getLogger(__name__)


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
            report=DropReport(**meta["report"]),
            links=tables["links"],
            ledger=Ledger.from_tables(tables),
            pinned=tables.get("pinned", NO_TRIPLES),
        )
        return corpus.with_features(tables["features"]) if "features" in tables else corpus
