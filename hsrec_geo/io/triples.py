"""Reads facts given as triples, and the links from items to their entities."""

import os

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo import limits
from hsrec_geo.filenames import user_path
from hsrec_geo.io.cells import TEXT, flags, is_placeholder, sample
from hsrec_geo.io.names import LINKS, TRIPLES, Names, every_name, recognise
from hsrec_geo.io.ogb import is_ogb, read_ogb
from hsrec_geo.io.report import Report
from hsrec_geo.io.sources import Source, read_table

NO_TRIPLES = pa.schema(dict.fromkeys(TRIPLES, TEXT)).empty_table()
NO_LINKS = pa.schema(dict.fromkeys(LINKS, TEXT)).empty_table()


def read_triples(source: Source, encoding: str | None, report: Report) -> pa.Table:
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
    return triples.filter(~empty)


def read_links(source: Source, encoding: str | None, report: Report) -> pa.Table:
    """Returns the text columns ``item`` and ``entity``."""
    return _read(source, "links", LINKS, encoding, report)


def _read(
    source: Source, what: str, names: Names, encoding: str | None, report: Report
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
    if unnamed := [role for role in names if role not in columns]:
        if len(free) < len(unnamed) or (len(free) > len(unnamed) and table.headed):
            table.lacks(f"{unnamed[0]} column", f"It needs the columns {', '.join(names)}.")
        if table.headed and not columns and not isinstance(source, pd.DataFrame | pa.Table):
            report.note(f"{table.name}: the first row ({sample(free)}) was taken for a header")
        columns |= zip(unnamed, free, strict=False)
    rows = pa.table({role: table.ids(columns[role]) for role in names})
    if "relation" in names:
        limits.RELATIONS.check(len(rows["relation"].unique()), table.name)
    complete = rows.drop_null()
    report.drop(len(rows) - len(complete), what, "an empty cell")
    return complete
