"""Reads an ordinary item table as titles, availability and facts."""

from copy import deepcopy
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo import limits
from hsrec_geo.io.attributes import (
    Values,
    choose_use,
    count_values,
    find_bins,
    find_separator,
    is_description,
    is_prose,
    to_bins,
    to_flags,
)
from hsrec_geo.io.availability import ADVICE, choose_availability, is_named, read_verdicts
from hsrec_geo.io.cells import TEXT, codes, flags, is_placeholder, sample
from hsrec_geo.io.ids import bare
from hsrec_geo.io.names import ITEM_IDS, ITEMS, every_name, plain, qualified, ranked, recognise
from hsrec_geo.io.report import DropReport
from hsrec_geo.io.schema import Schema
from hsrec_geo.io.sources import Source, read_table
from hsrec_geo.io.table import RawTable
from hsrec_geo.io.titles import join_texts
from hsrec_geo.io.triples import NO_TRIPLES
from hsrec_geo.io.variants import current_rows, fill_from_parents

_TEXT_USES = ("text", "left out: free text")


@dataclass(frozen=True)
class ItemTable:
    """What an item table says. A field is ``None`` where it has no such column.

    Attributes:
        item: The distinct ids.
        schema: The schema, with the use of each column.
        partial: Marks the variants whose product is not in the table. Their empty cells stand
            for the product's, and so take nothing back.
        title: Each item's title.
        text: Each item's description.
        available: Whether each item may be recommended.
        triples: The facts, whose heads are items and whose tails read ``column:value``.
        relations: The columns that make facts.
    """

    item: pa.Array
    schema: Schema
    partial: np.ndarray
    title: pa.Array | None = None
    text: pa.Array | None = None
    available: np.ndarray | None = None
    triples: pa.Table = field(default_factory=lambda: NO_TRIPLES)
    relations: frozenset[str] = frozenset()


def open_items(source: Source, schema: Schema, report: DropReport) -> RawTable:
    """Opens an item table, for :func:`id_columns` and :func:`read_items`."""
    header = every_name(ITEMS, schema.item_column, schema.available_column, *schema.item_columns)
    return read_table(source, "the item table", header, schema.encoding, report)


def id_columns(table: RawTable, schema: Schema) -> dict[str, pa.Array]:
    """Returns the columns that may hold the items' ids, the likeliest first."""
    before = [plain(column) for column, use in schema.item_columns.items() if use == "id"]
    usual = (*before, plain(schema.item_column or "item"), *ITEMS["item"])
    named = ranked(table.columns, usual) if table.headed else []
    further = qualified(table.columns, ITEM_IDS) + ranked(table.columns, ("handle", "slug"))
    if not (found := (named or table.columns[:1]) + further):
        table.lacks("item column", 'Call it "item".')
    return {column: table.values(column) for column in found}


def read_items(table: RawTable, schema: Schema, known: pa.Array) -> ItemTable:
    """Reads an item table. A column that an earlier table had is used as it was then.

    Args:
        table: What :func:`open_items` returned.
        schema: What the user asked for, and what was chosen for earlier tables.
        known: The items so far, by which the id column is told from others like it.
    """
    schema, report = deepcopy(schema), table.report
    id_ = _choose_id(table, schema, bare(known))
    item = table.ids(id_)
    if not len(table):
        report.note(f"{table.name} has no rows")
        return ItemTable(item, schema, np.zeros(0, bool))
    relation = _relations(table, id_, schema)
    title = _choose_title(table, relation, schema)
    table, parent, partial = fill_from_parents(table, id_, title)
    listed = flags(item.is_valid())
    report.drop(item.null_count, "items", f"no id in {table.name}")
    relation.pop(title or "", None)
    stock = choose_availability(table, relation, schema)
    verdicts = [read_verdicts(table, column, parent, listed) for column in stock]

    keep = listed.copy()
    keep[listed] = current_rows(table.filter(listed), id_, item.drop_null(), title, stock)
    why = f"a later row of {table.name} is about the same item"
    report.drop(int((listed & ~keep).sum()), "rows", why)
    table, item = table.filter(keep), item.filter(keep)
    number, distinct = codes(item), item.unique()

    def any_row(mask: np.ndarray) -> np.ndarray:
        return np.bincount(number, mask[keep], len(distinct)) > 0

    # One variant on sale is enough, but every column must agree.
    available = np.all([any_row(said > 0) | ~any_row(said < 0) for said in verdicts], axis=0)
    guessed = stock and not (schema.item_columns or schema.available_column)
    if guessed and len(distinct) > 1 and not available.any():
        table.lacks(f"item that is available by {sample(stock)}", ADVICE)
    schema.item_columns[id_] = "id"
    schema.item_columns.update({title: "title"} if title else {})
    schema.item_columns.update({relation.pop(column): "availability" for column in stock})
    triples, texts = _read_facts(table, item, relation, schema)
    return ItemTable(
        distinct,
        schema,
        any_row(partial),
        None if title is None else _last_value(table.text(title), number, len(distinct)),
        join_texts(texts, number, len(distinct)) if texts else None,
        available if stock else None,
        triples,
        frozenset(schema.relations.intersection(relation.values())),
    )


def _choose_id(table: RawTable, schema: Schema, known: pa.Array) -> str:
    """Takes the column that lists the most known items. In a later table, all may be new."""
    columns = id_columns(table, schema)
    if before := [column for column in columns if schema.item_columns.get(column) == "id"]:
        others = {column for column in schema.item_columns if column not in before}
        columns = {column: ids for column, ids in columns.items() if column not in others}
    return max(columns, key=lambda column: pc.is_in(known, bare(columns[column])).true_count)


def _choose_title(table: RawTable, relation: dict[str, str], schema: Schema) -> str | None:
    before = tuple(plain(column) for column, use in schema.item_columns.items() if use == "title")
    if title := recognise(relation, before + ITEMS["title"]):
        return title
    new = [] if before else [c for c, name in relation.items() if name not in schema.item_columns]
    found = [c for c in new if plain(c).endswith("title") and "seo" not in plain(c)]
    found += [c for c in new if is_description(c) and not is_prose(Values.of(table.column(c)), "")]
    found = found if table.headed else list(relation)[:1]
    return next((c for c in found if len(table.values(c).unique()) > len(table) / 2), None)


def _last_value(text: pa.Array, item: np.ndarray, size: int) -> pa.Array:
    """Returns, for each item, the last of its cells that is not empty."""
    last, rows = np.full(size, -1), np.flatnonzero(flags(text.is_valid()))
    np.maximum.at(last, item[rows], rows)
    return text.take(pa.array(last, mask=last < 0))


def _read_facts(
    table: RawTable, item: pa.Array, relation: dict[str, str], schema: Schema
) -> tuple[pa.Table, list[Values]]:
    """Returns the facts of these columns, and those of them that are descriptions."""
    facts, texts = [NO_TRIPLES], []
    for column, name in relation.items():
        cells = Values.of(table.column(column))
        table.check(limits.CELL_VALUES, column, count_values(cells, limits.CELL_VALUES.most))
        values = _read_values(cells, len(table), name, schema, table.report)
        if schema.item_columns[name] in _TEXT_USES:
            texts.append(cells[~is_placeholder(cells.text)])
        tails = pc.utf8_replace_slice(values.text, 0, 0, f"{name}:")
        relations = pa.repeat(pa.scalar(name, TEXT), len(values))
        facts.append(pa.table([item.take(values.row), relations, tails], NO_TRIPLES.column_names))
    return pa.concat_tables(facts), texts


def _relations(table: RawTable, id_: str, schema: Schema) -> dict[str, str]:
    """Names the relation of each column but the id, as an earlier table or column spelled it."""
    names = {c: c if table.headed else f"column {c}" for c in table.columns if c != id_}
    spelling = {plain(name): name for name in reversed([*schema.item_columns, *names.values()])}
    return {c: n if n in schema.item_columns else spelling[plain(n)] for c, n in names.items()}


def _read_values(cells: Values, rows: int, name: str, schema: Schema, report: DropReport) -> Values:
    """Returns the tails of a column's facts. A new column's choices go into ``schema``."""
    use = schema.item_columns.get(name)
    if use is None and is_prose(cells, name):
        use = schema.item_columns[name] = "text"
    undecided = use in (None, "facts") and name not in schema.separators
    if undecided and (separator := find_separator(cells, name)):
        schema.separators[name] = separator
    values = cells.split(schema.separators.get(name))
    placeholder = is_placeholder(values.text)
    gaps, values = values[placeholder].text, values[~placeholder]

    if use is None:
        stock = is_named(name) or plain(name) in ITEMS["available"]
        use = "left out: stock is no fact" if stock else choose_use(name, values, rows)
        schema.item_columns[name] = use
        if use == "bins":
            schema.bins[name] = find_bins(values)
        if use.startswith("left out"):
            report.drop(1, "columns", f'"{name}" of the item table is {use}')
    if name not in schema.relations:
        return values[np.zeros(len(values), bool)]
    report.drop(len(gaps), "cells", f'placeholders in "{name}" ({sample(gaps)})')
    if use == "bins":
        binned = to_bins(values, schema.bins[name])
        report.drop(len(values) - len(binned), "cells", f'no number in "{name}"')
        return binned
    return to_flags(values) if use == "flag" else values
