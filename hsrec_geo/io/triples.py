"""Reads facts given as triples, and the links from items to their entities."""

import os
import re

import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo import limits
from hsrec_geo.errors import InputError
from hsrec_geo.filenames import user_path
from hsrec_geo.io.cells import TEXT, flags, is_placeholder, matches, sample
from hsrec_geo.io.ids import as_integers
from hsrec_geo.io.names import LINKS, TRIPLES, Names, every_name, recognise
from hsrec_geo.io.ogb import is_ogb, read_ogb
from hsrec_geo.io.report import DropReport
from hsrec_geo.io.sources import Source, read_table
from hsrec_geo.io.table import RawTable

NO_TRIPLES = pa.schema(dict.fromkeys(TRIPLES, TEXT)).empty_table()
NO_LINKS = pa.schema(dict.fromkeys(LINKS, TEXT)).empty_table()

_CODE = r"[\d:/]"
_FEW = 20


def read_triples(source: Source, encoding: str | None, report: DropReport) -> pa.Table:
    """Returns the text columns ``head``, ``relation`` and ``tail``, less facts that say nothing.

    The source may also be the folder of one of OGB's knowledge graphs.
    """
    if isinstance(source, str | os.PathLike) and is_ogb(path := user_path(source)):
        source = read_ogb(path)
    triples = _read(source, "facts", TRIPLES, encoding, report)
    tails = triples["tail"].unique()
    # The placeholder may follow its relation, as in "director:N/A".
    placeholders = tails.filter(is_placeholder(pc.replace_substring_regex(tails, "^[^:]+:", "")))
    empty = flags(pc.is_in(triples["tail"].combine_chunks(), placeholders))
    report.drop(int(empty.sum()), "facts", f"the tail is a placeholder ({sample(placeholders)})")
    return triples.filter(~empty) if empty.any() else triples


def read_links(source: Source, encoding: str | None, report: DropReport) -> pa.Table:
    """Returns the text columns ``item`` and ``entity``."""
    return _read(source, "links", LINKS, encoding, report)


def union(*tables: pa.Table) -> pa.Table:
    """Returns the distinct rows of tables with the same columns."""
    both = pa.concat_tables(tables)
    return both.group_by(both.column_names, use_threads=False).aggregate([])


def _read(
    source: Source, what: str, names: Names, encoding: str | None, report: DropReport
) -> pa.Table:
    """Finds each role's column by its name. Those that are left take the rest in order."""
    table = read_table(source, f"the {what} table", every_name(names), encoding, report)
    free, columns = list(table.columns), {}
    for role, usual in names.items():
        if column := recognise(free, usual):
            columns[role] = column
            free.remove(column)
    if not len(table):
        report.note(f"{table.name} has no rows")
        return pa.schema(dict.fromkeys(names, TEXT)).empty_table()
    unnamed = [role for role in names if role not in columns]
    if unnamed and (len(free) < len(unnamed) or (len(free) > len(unnamed) and table.headed)):
        table.lacks(f"{unnamed[0]} column", f"It needs the columns {', '.join(names)}.")
    columns |= zip(unnamed, free, strict=False)
    rows = pa.table({role: _ids(table, columns[role], role) for role in names})
    if table.headed and table.guessed and len(unnamed) == len(names):
        rows = _with_first_row(rows, table)
    if "relation" in names:
        limits.RELATIONS.check(relations := len(rows["relation"].unique()), table.name)
        if "relation" in unnamed and relations > max(2 * len(rows["tail"].unique()), _FEW):
            raise InputError(
                f"{table.name} has far more relations ({sample(rows['relation'], 3)}) than tails:"
                " if its columns are in another order, name them head, relation and tail"
            )
    complete = rows.drop_null()
    report.drop(len(rows) - len(complete), what, "an empty cell")
    return complete


def _ids(table: RawTable, column: str, role: str) -> pa.Array:
    """A tail may be a value, such as ``1.5E+10``, and has placeholders of its own."""
    if role == "tail":
        return as_integers(table.written_ids(column), table.part)
    return table.ids(column)


def _with_first_row(rows: pa.Table, table: RawTable) -> pa.Table:
    """Puts back a first row of unknown words, if it is like the others and so is no header."""
    first, cells = table.columns, [column.combine_chunks() for column in rows.columns]
    coded = [
        bool(re.search(_CODE, word))
        for word, column in zip(first, cells, strict=True)
        if matches(column.drop_null(), _CODE).mean() > 0.5
    ]
    recurs = any(pc.is_in(column, pa.array(first, TEXT)).true_count for column in cells)
    if (coded and all(coded)) or (recurs and not coded):
        return pa.concat_tables([pa.table([[word] for word in first], schema=rows.schema), rows])
    if not coded and not any(len(column.unique()) <= len(column) / 2 for column in cells):
        raise InputError(
            f"{table.name}: the first row ({sample(first)}) may be a header or may be data."
            f" Begin the file with the header {','.join(rows.column_names)}"
        )
    return rows
