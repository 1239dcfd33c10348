"""Reads an ordinary item table as titles, availability and facts."""

from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo import limits
from hsrec_geo.io.attributes import (
    NO,
    YES,
    Values,
    choose_use,
    count_values,
    find_bins,
    find_separator,
    to_bins,
    to_flags,
)
from hsrec_geo.io.cells import TEXT, flags, is_placeholder, matches, sample
from hsrec_geo.io.names import ITEMS, every_name, plain, recognise
from hsrec_geo.io.numbers import parse_numbers
from hsrec_geo.io.report import Report
from hsrec_geo.io.schema import Schema
from hsrec_geo.io.sources import Source, read_table
from hsrec_geo.io.table import Table
from hsrec_geo.io.triples import NO_TRIPLES

_ON_SALE = r"^(available|active|in.?stock|published|live|enabled|on.?sale)$"
_OFF_SALE = (
    r"^(unavailable|not.available|inactive|out.?of.?stock|sold.?out|discontinued|archived|draft"
    r"|deleted|disabled|retired)$"
)


@dataclass(frozen=True)
class ItemTable:
    """What an item table says.

    Attributes:
        item: The id in each row.
        title: The title in each row, if there is such a column.
        available: Whether each row may be recommended, if a column was named for it.
        triples: The facts, whose heads are items and whose tails read ``column:value``.
        schema: The schema, with the use of each column.
    """

    item: pa.Array
    title: pa.Array | None
    available: np.ndarray | None
    triples: pa.Table
    schema: Schema


def read_items(source: Source, schema: Schema, known: pa.Array, report: Report) -> ItemTable:
    """Reads an item table. A column that an earlier table had is used as it was then.

    Args:
        source: The table.
        schema: What the user asked for, and what was chosen for earlier tables.
        known: The items so far, by which the id column is told from others like it.
        report: Takes the columns and cells that make no facts.
    """
    schema = deepcopy(schema)
    header = every_name(ITEMS, schema.item_column, schema.available_column, *schema.item_columns)
    table = read_table(source, "the item table", header, schema.encoding, report)
    special = _special_columns(table, schema, known)
    item = table.ids(special["id"])
    if not len(table):
        report.note(f"{table.name} has no rows")
        return ItemTable(item, None, None, NO_TRIPLES, schema)
    report.drop(item.null_count, "items", f"no id in {table.name}")
    table, item = table.filter(flags(item.is_valid())), item.drop_null()

    schema.item_columns.update({column: use for use, column in special.items()})
    facts = [NO_TRIPLES]
    columns = [column for column in table.columns if column not in special.values()]
    for column, relation in zip(columns, _relations(table, columns, schema), strict=True):
        values = _read_values(table, column, relation, schema, report)
        tails = pc.utf8_replace_slice(values.text, 0, 0, f"{relation}:")
        relations = pa.repeat(pa.scalar(relation, TEXT), len(values))
        facts.append(pa.table([item.take(values.row), relations, tails], NO_TRIPLES.column_names))

    title = available = None
    if "title" in special:
        title = table.text(special["title"])
    if "availability" in special:
        available = _read_availability(table, special["availability"])
    return ItemTable(item, title, available, pa.concat_tables(facts), schema)


def _special_columns(table: Table, schema: Schema, known: pa.Array) -> dict[str, str]:
    """Finds the columns for ``id``, ``title`` and ``availability``."""
    before = {use: (plain(column),) for column, use in schema.item_columns.items()}
    usual = (*before.get("id", ()), plain(schema.item_column or "item"), *ITEMS["item"])
    named = filter(None, (recognise(table.columns, (name,)) for name in usual))
    candidates = list(dict.fromkeys(named)) if table.headed else []
    if not (candidates := candidates or table.columns[:1]):
        table.lacks("item column", 'Call it "item".')
    special = {"id": max(candidates, key=lambda c: pc.is_in(table.text(c), known).true_count)}

    others = [column for column in table.columns if column != special["id"]]
    if title := recognise(others, before.get("title", ()) + ITEMS["title"]):
        special["title"] = title
    elif not table.headed and others and len(table.text(others[0]).unique()) > len(table) / 2:
        special["title"] = others[0]
    if name := schema.available_column:
        if column := recognise(others, (plain(name),)):
            special["availability"] = column
        elif "availability" not in before:
            table.lacks(f'column "{name}"', "Check --available-column.")
    return special


def _relations(table: Table, columns: list[str], schema: Schema) -> list[str]:
    """Names each column's relation, as an earlier table or column spelled it."""
    names = [column if table.headed else f"column {column}" for column in columns]
    spelling = {plain(name): name for name in reversed([*schema.item_columns, *names])}
    return [name if name in schema.item_columns else spelling[plain(name)] for name in names]


def _read_values(table: Table, column: str, name: str, schema: Schema, report: Report) -> Values:
    """Returns the tails of a column's facts. A new column's choices go into ``schema``."""
    values = Values.of(table.column(column))
    table.check(limits.CELL_VALUES, column, count_values(values, limits.CELL_VALUES.most))
    use = schema.item_columns.get(name)
    undecided = use in (None, "facts") and name not in schema.separators
    if undecided and (separator := find_separator(values)):
        schema.separators[name] = separator
    values = values.split(schema.separators.get(name))
    placeholder = is_placeholder(values.text)
    placeholders, values = values[placeholder], values[~placeholder]

    if use is None:
        use = schema.item_columns[name] = _use_by_name(name) or choose_use(name, values, len(table))
        if use == "bins":
            schema.bins[name] = find_bins(values)
        if use.startswith("left out"):
            report.drop(1, "columns", f'"{name}" of the item table is {use}')
    if use not in ("facts", "bins", "flag"):
        return values[np.zeros(len(values), bool)]
    report.drop(
        len(placeholders), "cells", f'placeholders in "{name}" ({sample(placeholders.text)})'
    )
    if use == "bins":
        binned = to_bins(values, schema.bins[name])
        report.drop(len(values) - len(binned), "cells", f'no number in "{name}"')
        return binned
    return to_flags(values) if use == "flag" else values


def _use_by_name(name: str) -> str | None:
    if name.startswith("Unnamed: "):
        return "left out: no name"
    if plain(name) in ITEMS["available"] + ITEMS["unavailable"]:
        return "left out: see --available-column"
    return None


def _read_availability(table: Table, column: str) -> np.ndarray:
    """Reads yes or no, a count in stock, or a status. An empty cell bars nothing."""
    text = table.text(column)
    count = parse_numbers(text)
    yes, no = matches(text, YES) | (count > 0), matches(text, NO) | (count <= 0)
    if plain(column) in ITEMS["unavailable"]:
        yes, no = no, yes
    yes, no = yes | matches(text, _ON_SALE), no | matches(text, _OFF_SALE)
    if (unclear := flags(text.is_valid()) & ~(yes | no | is_placeholder(text))).any():
        table.refuse(column, unclear, "is neither yes nor no, as --available-column needs")
    return ~no
