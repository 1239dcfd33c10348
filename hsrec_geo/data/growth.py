"""Adds a user's tables to a corpus. Loading is adding them to an empty one."""

import logging
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import pyarrow as pa

from hsrec_geo.data.alignment import align, is_number, linked_items
from hsrec_geo.data.cells import flags, sample
from hsrec_geo.data.events import Events, read_events
from hsrec_geo.data.facts import Facts, fact_types, name_relations
from hsrec_geo.data.interactions import encode_events, merge
from hsrec_geo.data.items import ItemTable, read_items
from hsrec_geo.data.names import EVENTS
from hsrec_geo.data.report import Report
from hsrec_geo.data.sources import Source
from hsrec_geo.data.triples import NO_TRIPLES, read_links, read_triples
from hsrec_geo.data.vocabulary import Vocabulary
from hsrec_geo.errors import InputError

if TYPE_CHECKING:
    from hsrec_geo.data.corpus import Corpus

C = TypeVar("C", bound="Corpus")

logger = logging.getLogger(__name__)


def grow(
    corpus: C, events: Source | None, kg: Source | None, items: Source | None, links: Source | None
) -> C:
    """Does the work of :meth:`Corpus.extend`."""
    held_items, schema, report = len(corpus.items), corpus.schema, Report()
    log = table = None
    if events is not None:
        log = read_events(events, schema)
        schema, report = log.schema, log.report
        if not corpus.schema.settled:
            _announce(log)
    if items is not None:
        table = read_items(items, schema, report)
        schema = table.schema
    triples = NO_TRIPLES if kg is None else read_triples(kg, schema.encoding, report)
    if links is not None:
        both = pa.concat_tables([corpus.links, read_links(links, schema.encoding, report)])
        distinct = both.group_by(both.column_names, use_threads=False).aggregate([])
        corpus = replace(corpus, links=distinct)

    corpus = _add_items(corpus, log, table)
    if log is not None:
        corpus = _add_events(corpus, log)
    if kg is not None or table is not None or links is not None or len(corpus.items) > held_items:
        corpus = _add_facts(corpus, triples, table, held_items, report)
    return corpus.rebuild(schema=schema, report=corpus.report + report)


def _announce(events: Events) -> None:
    columns = {role: getattr(events.schema, f"{role}_column") for role in EVENTS}
    chosen = ", ".join(f'{role} "{column}"' for role, column in columns.items() if column)
    logger.info("Columns: %s", chosen)


def _add_items(corpus: C, events: Events | None, table: ItemTable | None) -> C:
    listed = [source.item.unique() for source in (events, table) if source is not None]
    items = corpus.items.extend(pa.concat_arrays([corpus.items.array[:0], *listed]))
    added = len(items) - len(corpus.items)
    titles = np.concatenate([corpus.titles, np.full(added, None)])
    available = np.concatenate([corpus.available, np.ones(added, bool)])
    if table is not None:
        index = items.indices(table.item)
        if table.title is not None:
            titled = flags(table.title.is_valid())
            titles[index[titled]] = table.title.to_numpy(zero_copy_only=False)[titled]
        if table.available is not None:
            available[index] = table.available
    return replace(corpus, items=items, titles=titles, available=available)


def _add_events(corpus: C, events: Events) -> C:
    if events.user is None:
        raise InputError('the events have no user column: call it "user"')
    users = corpus.users.extend(events.user)
    types = corpus.event_types.extend(() if events.kind is None else events.kind)
    timed = corpus.timed if corpus.schema.settled else events.time is not None
    new = encode_events(events, corpus.items, types, users)
    merged = merge(corpus.interactions, new, timed=timed and events.time is not None)
    return corpus.rebuild(merged, users=users, event_types=types, timed=timed)


def _add_facts(
    corpus: C, triples: pa.Table, table: ItemTable | None, held_items: int, report: Report
) -> C:
    head, tail = _items_among(triples, corpus, report)
    if table is not None:
        head = np.concatenate([head, corpus.items.indices(table.triples["head"])])
        tail = np.concatenate([tail, np.full(len(table.triples), -1)])
        triples = pa.concat_tables([triples, table.triples])

    ends = [(triples["head"], head), (triples["tail"], tail)]
    others = [ids.filter(item < 0).unique() for ids, item in ends]
    entities = corpus.entities.extend(pa.concat_arrays(others))
    head, tail = (np.where(item < 0, ~entities.indices(ids), item) for ids, item in ends)
    relations = name_relations(corpus.relations, triples["relation"].unique().to_pylist())
    new = Facts(head, Vocabulary(relations.values()).indices(triples["relation"]), tail)
    distinct = new.distinct()
    report.drop(len(new) - len(distinct), "facts", "a repeat, or from a node to itself")
    facts = _promote(corpus, held_items) + distinct
    return corpus.rebuild(facts=facts, entities=entities, relations=relations)


def _items_among(
    triples: pa.Table, corpus: "Corpus", report: Report
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the item that each head and each tail is, or -1."""
    if len(corpus.links):
        head, tail = (
            linked_items(triples[end], corpus.links, corpus.items) for end in ("head", "tail")
        )
    else:
        to_items = {corpus.relations[r] for _, r, end in fact_types(corpus.graph) if end == "item"}
        head, tail = align(triples, corpus.items, to_items, report)
    if len(triples) and not len(corpus.entities) and (head < 0).all() and (tail < 0).all():
        raise InputError(
            f"the graph matches no item. Its heads are {sample(triples['head'])}, but the items"
            f" are {sample(corpus.items.array)}. Map one to the other with --links"
        )
    return head, tail


def _promote(corpus: "Corpus", held_items: int) -> Facts:
    """Returns the held facts, with those of entities that have just become items moved to them."""
    facts, entities = corpus.facts, corpus.entities.array
    if len(corpus.links):
        item = linked_items(entities, corpus.links, corpus.items)
    else:
        item = corpus.items.indices(entities)
        is_head = np.isin(~np.arange(len(entities)), facts.head)
        item[(item < held_items) | (is_number(entities) & ~is_head)] = -1
    entity_nodes = np.where(item < 0, ~np.arange(len(entities)), item)
    return facts.renumber(np.arange(len(corpus.items)), entity_nodes)
