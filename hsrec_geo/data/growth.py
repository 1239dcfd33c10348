"""Adds a user's tables to a corpus. Loading is adding them to an empty one."""

import logging
from dataclasses import replace

import numpy as np
import pyarrow as pa

from hsrec_geo.data.alignment import align_by_id, align_by_links, is_number, linked_items
from hsrec_geo.data.base import C, CorpusBase
from hsrec_geo.data.facts import Facts, fact_types, name_relations
from hsrec_geo.data.features import Features, read_features
from hsrec_geo.data.logs import add_events
from hsrec_geo.data.parts import Parts, check_parts, read_parts
from hsrec_geo.data.revision import outdated, pin
from hsrec_geo.data.summary import outsized_ids
from hsrec_geo.data.vocabulary import Vocabulary
from hsrec_geo.errors import InputError
from hsrec_geo.io.cells import distinct, flags, sample
from hsrec_geo.io.events import EventTable, read_events
from hsrec_geo.io.items import ItemTable, id_columns, open_items, read_items
from hsrec_geo.io.report import DropReport
from hsrec_geo.io.schema import Schema
from hsrec_geo.io.sources import Source
from hsrec_geo.io.table import RawTable
from hsrec_geo.io.titles import commonest
from hsrec_geo.io.triples import NO_TRIPLES, read_links, read_triples, union

logger = logging.getLogger(__name__)


def grow(
    corpus: C,
    events: Source | Parts | None,
    kg: Source | None,
    items: Source | None,
    links: Source | None,
    features: Features | None,
) -> C:
    """Does the work of :meth:`Corpus.extend`."""
    held_items, schema, report = len(corpus.items), corpus.schema, DropReport()
    # The other tables come first, as their ids show which column of the events holds the items.
    rows = None if items is None else open_items(items, schema, report)
    triples = NO_TRIPLES if kg is None else read_triples(kg, schema.encoding, report)
    linked = None if links is None else read_links(links, schema.encoding, report)
    log = table = None
    if events is not None:
        catalogue = {} if schema.settled else _catalogue(rows, triples, linked, schema)
        if isinstance(events, Parts):
            log = read_parts(events, schema, catalogue)
        else:
            log = read_events(events, schema, catalogue, corpus.users.twins | corpus.items.twins)
        schema = log.schema
    if rows is not None:
        table = _read_items(replace(rows, verbatim=corpus.items.twins), corpus, log, schema)
        schema = table.schema
    elif schema.available_column and not held_items:
        raise InputError("available_column= names a column of the item table: give items=")
    _announce(schema, corpus.schema)

    corpus = _add_items(corpus, log, table)
    if log is not None:
        pa.default_memory_pool().release_unused()  # NumPy cannot reuse what held the table.
        corpus, report = _add_events(corpus, log), log.report + report
    if features is not None:
        held, encoding = corpus.features, schema.encoding
        x = read_features(features, corpus.items, report, held=held, encoding=encoding)
        corpus = corpus.rebuild(features=x)
    if isinstance(events, Parts):
        check_parts(events, corpus, report)
    if linked is not None:
        corpus = _add_links(corpus, linked, triples, report)
    if any(source is not None for source in (kg, items, links)) or len(corpus.items) > held_items:
        corpus = _add_facts(corpus, triples, table, held_items, report)
    return corpus.rebuild(schema=schema, report=corpus.report + report)


def with_items(corpus: C, ids: pa.Array, titles: np.ndarray | None = None) -> C:
    """Adds those of some items that the catalogue lacks, as a log of them would."""
    held, new = len(corpus.items), corpus.items.indices(ids) < 0
    title = None if titles is None else pa.array(titles[new], pa.string())
    table = ItemTable(ids.filter(new), corpus.schema, np.zeros(new.sum(), bool), title)
    return _add_facts(_add_items(corpus, None, table), NO_TRIPLES, None, held, DropReport())


def _catalogue(
    rows: RawTable | None, triples: pa.Table, links: pa.Table | None, schema: Schema
) -> dict[str, pa.Array]:
    """The ids by which the item table knows the items, or else the links or the graph."""
    if rows is not None:
        return id_columns(rows, schema)
    ids = triples["head"] if links is None else links["item"]
    return {"item": ids.combine_chunks()} if len(ids) else {}


def _read_items(
    rows: RawTable, corpus: CorpusBase, log: EventTable | None, schema: Schema
) -> ItemTable:
    seen = corpus.items if log is None else corpus.items.extend(log.item)
    table = read_items(rows, schema, seen.array)
    if not len(corpus.items) and len(table.item) and (seen.indices(table.item) < 0).all():
        raise InputError(
            f"the item table matches no event. Its items are {sample(table.item)},"
            f" but those of the events are {sample(seen.array)}"
        )
    return table


def _announce(schema: Schema, before: Schema) -> None:
    """Logs the choices that have just been made."""
    if schema.settled and not before.settled:
        columns = (f'{role} "{name}"' for role, name in schema.columns.items() if name)
        time = f" (times: {schema.date_format})" if schema.date_format else ""
        logger.info("Event columns: %s%s", ", ".join(columns), time)
        if schema.time_column is None and not schema.sequence_column:
            logger.warning(
                "No column holds times, so the rows count as oldest first. See time_column="
            )
    if schema.item_columns != before.item_columns:
        uses = (f'"{name}" {use}' for name, use in schema.item_columns.items())
        logger.info("Item columns: %s", ", ".join(uses))


def _add_items(corpus: C, events: EventTable | None, table: ItemTable | None) -> C:
    listed = [distinct(source.item) for source in (events, table) if source is not None]
    items = corpus.items.extend(pa.concat_arrays([corpus.items.array[:0], *listed]))
    added = len(items) - len(corpus.items)
    titles = np.concatenate([corpus.titles, np.full(added, None)])
    texts = np.concatenate([corpus.texts, np.full(added, None)])
    available = np.concatenate([corpus.available, np.ones(added, bool)])
    if table is not None:
        index = items.indices(table.item)
        for held, new in ((titles, table.title), (texts, table.text)):
            if new is not None:
                said = flags(new.is_valid()) | ~table.partial
                held[index[said]] = new.to_numpy(zero_copy_only=False)[said]
        if table.available is not None:
            available[index] = table.available
    if events is not None and events.title is not None:
        item, title = commonest(events.item, events.title)
        index = items.indices(item)
        lacking = ~titles[index].astype(bool)
        titles[index[lacking]] = title.to_numpy(zero_copy_only=False)[lacking]
    return corpus.rebuild(items=items, titles=titles, texts=texts, available=available)


def _add_events(corpus: C, events: EventTable) -> C:
    grown = add_events(corpus, events)
    for warning in () if corpus.schema.settled else outsized_ids(grown):
        logger.warning("%s", warning)
    return grown


def _add_links(corpus: C, links: pa.Table, triples: pa.Table, report: DropReport) -> C:
    entities = corpus.entities.extend(triples["head"]).extend(triples["tail"])
    for end, known in {"item": corpus.items, "entity": entities}.items():
        if len(unknown := links[end].filter(known.indices(links[end]) < 0)):
            report.note(f"Links that name an unknown {end} ({len(unknown):,}): {sample(unknown)}")
    links = pa.table([links["item"], entities.spelled(links["entity"])], links.column_names)
    return replace(corpus, links=union(corpus.links, links))


def _add_facts(
    corpus: C, triples: pa.Table, table: ItemTable | None, held_items: int, report: DropReport
) -> C:
    triples, head, tail = _find_items(triples, corpus, report)
    stated = len(triples)
    if table is not None:
        head = np.concatenate([head, corpus.items.indices(table.triples["head"])])
        tail = np.concatenate([tail, np.full(len(table.triples), -1)])
        triples = pa.concat_tables([triples, table.triples])

    ends = [(triples["head"], head), (triples["tail"], tail)]
    others = [ids.filter(item < 0).unique() for ids, item in ends]
    entities = corpus.entities.extend(pa.concat_arrays(others))
    for ids, node in ends:
        node[node < 0] = corpus.numbering.nodes("entity", entities.indices(ids.filter(node < 0)))
    relations = name_relations(corpus.relations, triples["relation"].unique().to_pylist())
    new = Facts(head, Vocabulary(relations.values()).indices(triples["relation"]), tail)
    kept = new.distinct()
    report.drop(len(new) - len(kept), "facts", "a repeat, or from a node to itself")
    held, before = _promote(corpus, held_items), corpus.schema
    schema = before if table is None else table.schema
    corpus = replace(corpus, entities=entities, relations=relations, schema=schema)
    corpus = replace(corpus, pinned=pin(corpus, held, new[np.arange(stated)], before))
    if table is not None and len(held):
        held = held[~outdated(corpus, held, table)]
    return corpus.rebuild(facts=held + kept)


def _find_items(
    triples: pa.Table, corpus: CorpusBase, report: DropReport
) -> tuple[pa.Table, np.ndarray, np.ndarray]:
    """Returns the triples, and the item that each head and each tail is, or -1."""
    if len(corpus.links):
        triples, head, tail = align_by_links(triples, corpus.links, corpus.items)
        advice = f"links= joins {sample(corpus.links['item'])} to {sample(corpus.links['entity'])}"
    else:
        to_items = {corpus.relations[r] for _, r, end in fact_types(corpus.graph) if end == "item"}
        head, tail = align_by_id(triples, corpus.items, to_items, report)
        advice = "Map one to the other with links="
    if len(triples) and not corpus.relations and (head < 0).all() and (tail < 0).all():
        raise InputError(
            f"the graph matches no item. Its heads are {sample(triples['head'])}, but the items"
            f" are {sample(corpus.items.array)}. {advice}"
        )
    return triples, head, tail


def _promote(corpus: CorpusBase, held_items: int) -> Facts:
    """Returns the held facts, with those of entities that have just become items moved to them."""
    facts, entities = corpus.facts, corpus.entities.array
    nodes = np.arange(corpus.numbering.num_nodes)
    entity_nodes = nodes[corpus.numbering.is_entity(nodes)]
    if len(corpus.links):
        item = linked_items(entities, corpus.links, corpus.items)
    else:
        item = corpus.items.indices(entities)
        is_head = np.isin(entity_nodes, facts.head)
        item[(item < held_items) | (is_number(entities) & ~is_head)] = -1
    nodes[entity_nodes[item >= 0]] = item[item >= 0]
    return facts.renumber(nodes)
