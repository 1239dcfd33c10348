"""Joins the parts of a table, whose columns may differ in order and in type."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from hsrec_geo.errors import InputError
from hsrec_geo.io.cells import TEXT, is_rounded, sample, to_arrow, to_ids
from hsrec_geo.io.names import plain
from hsrec_geo.io.report import DropReport
from hsrec_geo.io.table import RawTable

_COLUMNS_SHOWN = 12
_PARTITION = re.compile(r"([^=]+)=(.*)")
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def join(
    tables: Sequence[RawTable], name: str, needed: frozenset[str], report: DropReport
) -> RawTable:
    """Returns the rows of all the parts, in order.

    Args:
        tables: The parts.
        name: What messages call the whole.
        needed: Names of columns that all parts must have, if one has.
        report: Takes the other columns that a part lacks.
    """
    if not tables:
        raise InputError(f"{name} is empty")
    tables = [table for table in tables if len(table)] or tables[:1]
    if len(tables) == 1:
        return tables[0]
    widest = max(tables, key=lambda table: (table.headed, len(table.columns)))
    parts = [_line_up(table, widest, needed, report) for table in tables]
    columns = list(dict.fromkeys(column for part in (widest, *parts) for column in part.columns))
    return RawTable(
        name,
        columns,
        pa.table([_stack(parts, column) for column in columns], columns),
        np.concatenate([part.rows for part in parts]),
        widest.headed,
        parts=tuple(part.name for part in parts),
        part=np.repeat(np.arange(len(parts), dtype=np.int32), list(map(len, parts))),
    )


def with_partitions(table: RawTable) -> RawTable:
    """Adds a column for each folder above a part that is named ``key=value``, as Hive does."""
    folders = filter(None, map(_PARTITION.fullmatch, PurePath(table.name).parent.parts))
    values = {unquote(folder[1]): unquote(folder[2]) for folder in folders}
    if not (keys := [key for key in values if key not in table.columns]):
        return table
    texts = (None if values[key] == _NO_PARTITION else values[key] for key in keys)
    cells = [
        *map(table.column, table.columns),
        *(pa.repeat(pa.scalar(t, TEXT), len(table)) for t in texts),
    ]
    columns = [*table.columns, *keys]
    return replace(table, columns=columns, cells=pa.table(cells, columns))


def _line_up(
    table: RawTable, widest: RawTable, needed: frozenset[str], report: DropReport
) -> RawTable:
    """Names a part's columns as the widest part does, or refuses it as another table."""
    if not table.headed and len(table.columns) == len(widest.columns):
        return replace(table, columns=widest.columns)
    known = set(widest.columns)
    spelling = {plain(column): column for column in known - set(table.columns)}
    columns = [c if c in known else spelling.pop(plain(c), c) for c in table.columns]
    lacking = [column for column in widest.columns if column not in columns]
    # A part may date from before a column was added. One with columns of its own is no part.
    is_earlier = known.issuperset(columns) and needed.isdisjoint(map(plain, lacking))
    if not (table.headed and (table.sparse or is_earlier)) or len(lacking) >= len(known) / 2:
        raise InputError(
            f"{table.name} has the columns {sample(table.columns, _COLUMNS_SHOWN)}, but"
            f" {widest.name} has {sample(widest.columns, _COLUMNS_SHOWN)}. Name only the parts of"
            ' one table, by a pattern such as "events-*.csv", and give them the same columns'
        )
    if lacking and not table.sparse:
        report.note(f"{table.name} lacks {sample(lacking)}: those cells are empty")
    return replace(table, columns=columns)


def _stack(parts: list[RawTable], name: str) -> pa.ChunkedArray:
    """Returns a column of all the parts in one type, which is text if no other holds them all."""
    chunks = [part.column(name) if name in part.columns else pa.nulls(len(part)) for part in parts]
    kinds = {chunk.type for chunk in chunks if chunk.null_count < len(chunk)} or {chunks[0].type}
    if len(kinds) == 1:
        (kind,) = kinds
        return pa.chunked_array(c if c.type == kind else pa.nulls(len(c), kind) for c in chunks)
    nested = any(map(pa.types.is_nested, kinds))
    if nested or all(map(pa.types.is_timestamp, kinds)) or any(is_rounded(c).any() for c in chunks):
        with suppress(pa.ArrowException):
            tables = [pa.table([chunk], [name]) for chunk in chunks]
            return pa.concat_tables(tables, promote_options="permissive")[name]
    if nested:
        return pa.chunked_array([to_arrow([cell for c in chunks for cell in c.to_pylist()])])
    return pa.chunked_array(map(to_ids, chunks))
