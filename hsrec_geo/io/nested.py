"""Makes a row of each event in records that hold a list of events or of items."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo import limits
from hsrec_geo.errors import InputError
from hsrec_geo.io.cells import LISTS, sample, to_arrow
from hsrec_geo.io.names import EVENTS, every_name, plain
from hsrec_geo.io.table import RawTable

_PLURAL = re.compile(r"([_ ]?(list|seq|sequence)|s)$", re.IGNORECASE)

Columns = dict[str, pa.Array]


def unnest(table: RawTable, item_column: str | None) -> RawTable:
    """Returns a table of events without nesting, as far as that hides a role's column.

    A record's fields become columns such as ``user.id``. If the items are in a list, each of its
    entries becomes a row, in which the other cells are repeated.
    """
    if not _has_nesting(table.cells):
        return table
    asked = {plain(item_column)} if item_column else set()
    columns = _flatten({name: table.column(name) for name in table.columns})
    while name := _list_of_items(columns, asked, table.name):
        lengths = _lengths(columns[name])
        table.report.drop(int((lengths == 0).sum()), "events", f'no item in "{name}"')
        parent = np.repeat(np.arange(len(table)), lengths)
        columns = _explode(columns, name, parent, asked)
        part = None if table.part is None else table.part[parent]
        table = replace(table, rows=table.rows[parent], part=part)
    limits.COLUMNS.check(len(columns), table.name)
    return replace(table, columns=list(columns), cells=pa.table(columns))


def _has_nesting(cells: pa.Table | pd.DataFrame) -> bool:
    if not isinstance(cells, pd.DataFrame):
        return any(map(pa.types.is_nested, cells.schema.types))
    kinds = enumerate(cells.dtypes)
    columns = (
        cells.iloc[:, at]
        for at, kind in kinds
        if kind.kind == "O" and not isinstance(kind, pd.StringDtype)
    )
    firsts = (next((x for x in column if pd.isna(x) is not True), None) for column in columns)
    return any(isinstance(first, list | tuple | dict | np.ndarray) for first in firsts)


def _flatten(columns: Columns) -> Columns:
    """Gives each field of a record a column."""
    flat: Columns = {}
    for name, cells in columns.items():
        if pa.types.is_struct(cells.type):
            fields = zip(cells.type, cells.flatten(), strict=True)
            flat = _flatten({f"{name}.{field.name}": inner for field, inner in fields}) | flat
        else:
            flat[name] = cells
    return flat


def _entries(name: str, cells: pa.Array, asked: set[str]) -> Columns:
    """The columns that a list's entries make. In ``items``, a field ``id`` is ``item.id``."""
    own = name.rpartition(".")[2]
    singular, entries = _PLURAL.sub("", own), to_arrow(cells.flatten())
    if not pa.types.is_struct(entries.type):
        usual = plain(name) not in asked and plain(singular) in every_name(EVENTS) | asked
        return {singular if usual else name: entries}
    columns = {}
    for field, inner in zip(entries.type, entries.flatten(), strict=True):
        label = f"{singular}.{field.name}" if plain(field.name) in {"id"} - asked else field.name
        columns[f"{name}.{field.name}" if plain(name + field.name) in asked else label] = inner
    return _flatten(columns)


def _list_of_items(columns: Columns, asked: set[str], source: str) -> str | None:
    """Returns the list to make rows of: none if a plain column has the items already."""
    for wanted in (asked, set(EVENTS["item"])):
        found = [name for name, cells in columns.items() if _has(name, cells[:0], wanted, asked)]
        lists = [name for name in found if isinstance(columns[name].type, LISTS)]
        if len(lists) < len(found):
            return None
        if lists[1:]:
            raise InputError(
                f"{source} has several lists of items ({sample(lists)}): name one with"
                " item_column=, as LIST or LIST.FIELD"
            )
        if lists:
            return lists[0]
    return None


def _has(name: str, cells: pa.Array, wanted: set[str], asked: set[str]) -> bool:
    if not isinstance(cells.type, LISTS):
        return plain(name) in wanted
    return any(_has(*entry, wanted, asked) for entry in _entries(name, cells, asked).items())


def _lengths(cells: pa.Array) -> np.ndarray:
    return pc.list_value_length(cells).fill_null(0).to_numpy()


def _explode(columns: Columns, name: str, parent: np.ndarray, asked: set[str]) -> Columns:
    """Lists of values that are as long as the items' in each record, such as times, go along."""
    lengths, outer = _lengths(columns[name]), {}
    inner: Columns = {}
    for other, cells in columns.items():
        is_values = isinstance(cells.type, LISTS) and not pa.types.is_nested(cells.type.value_type)
        if other == name or (is_values and np.array_equal(_lengths(cells), lengths)):
            inner |= _entries(other, cells, asked)
        elif pa.types.is_dictionary(cells.type):
            outer[other] = cells.take(parent)
        elif not pa.types.is_nested(cells.type):  # Repeated only if it is used.
            outer[other] = pa.DictionaryArray.from_arrays(parent, cells)
    return {f"record.{key}" if key in inner else key: x for key, x in outer.items()} | inner
