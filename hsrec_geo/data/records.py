"""A corpus without its graph, which is all that serving needs of it. None of it needs torch."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa

from hsrec_geo.data.events import UNDATED, EventArrays
from hsrec_geo.data.facts import Facts
from hsrec_geo.data.ledger import Ledger
from hsrec_geo.data.numbering import EdgeType, Numbering
from hsrec_geo.data.vocabulary import Vocabulary
from hsrec_geo.io.cells import sample, to_ids
from hsrec_geo.io.report import DropReport
from hsrec_geo.io.schema import Schema
from hsrec_geo.io.triples import NO_LINKS, NO_TRIPLES

logger = logging.getLogger(__name__)


@dataclass(eq=False, repr=False, kw_only=True)
class Records:
    """The fields that `CorpusBase` describes. A subclass holds the events and the facts."""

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

    @property
    def events(self) -> EventArrays:
        """The events, as arrays."""
        raise NotImplementedError

    @property
    def facts(self) -> Facts:
        """The facts, as one list."""
        raise NotImplementedError

    def with_events(self, events: EventArrays, **fields: Any) -> Self:
        """Returns the same with other events, and perhaps other fields."""
        raise NotImplementedError

    def _fact_types(self) -> list[EdgeType]:
        return []

    @property
    def vocabularies(self) -> dict[str, Vocabulary]:
        """The ids of each node type."""
        return {"user": self.users, "item": self.items, "entity": self.entities}

    @property
    def numbering(self) -> Numbering:
        """How `facts` and models number the items and the entities."""
        sizes = {node_type: len(ids) for node_type, ids in self.vocabularies.items()}
        return Numbering(sizes, self._fact_types())

    def node_numbers(self, node_type: str, ids: Iterable[Any]) -> np.ndarray:
        """The nodes of some items or entities, or -1 for an unknown id."""
        index = self.vocabularies[node_type].indices(ids)
        return np.where(index < 0, -1, self.numbering.nodes(node_type, index))

    def node_ids(self, nodes: np.ndarray) -> pa.Array:
        """The inverse of `node_numbers`."""
        return pa.concat_arrays([self.items.array, self.entities.array]).take(nodes)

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
        kept = self.events.select(~erased[self.events.user])
        return self.with_events(kept, users=self.users.erase(erased), ledger=ledger)

    def _ledger_without(self, erased: np.ndarray) -> Ledger:
        events = self.events.columns()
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


@dataclass(eq=False, repr=False, kw_only=True)
class StoredRecords(Records):
    """What `Corpus.to_tables` has stored, as arrays."""

    stored_events: EventArrays
    stored_facts: pa.Table

    @classmethod
    def from_tables(cls, meta: dict[str, Any], tables: dict[str, pa.Table]) -> Self:
        """Reads all but the items' features."""
        items = _arrays(tables["items"].drop_columns("id"))
        return cls(
            stored_events=EventArrays(**_arrays(tables["events"])),
            stored_facts=tables["facts"],
            users=Vocabulary(tables["users"]["id"]),
            items=Vocabulary(tables["items"]["id"]),
            entities=Vocabulary(tables["entities"]["id"]),
            event_types=Vocabulary(meta["event_types"]),
            relations=dict(meta["relations"]),
            titles=items["title"],
            texts=items.get("text", np.full(len(tables["items"]), None)),
            available=items["available"],
            timed=meta["timed"],
            schema=Schema(**meta["schema"]),
            report=DropReport(**meta["report"]),
            links=tables["links"],
            ledger=Ledger.from_tables(tables),
            pinned=tables.get("pinned", NO_TRIPLES),
        )

    @property
    def events(self) -> EventArrays:
        return self.stored_events

    @property
    def facts(self) -> Facts:
        return Facts(**_arrays(self.stored_facts)).flip_entities(len(self.items))

    def with_events(self, events: EventArrays, **fields: Any) -> Self:
        return replace(self, stored_events=events, **fields)


def _arrays(table: pa.Table) -> dict[str, np.ndarray]:
    return {column: table[column].to_numpy().copy() for column in table.column_names}
