"""Finds the table among the rows of a text file: its header, and which are data."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo.io.cells import flags, matches
from hsrec_geo.io.names import plain
from hsrec_geo.io.table import RawTable

_MOST_TITLE_ROWS = 10
_NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d.,:/ TZ+-]*")
_TOTAL = r"^\s*((grand |sub)?totals?|sum)\s*:?\s*$"


def name_columns(names: list[str] | None, width: int) -> list[str]:
    """Makes the names of a header distinct. Without a header, the columns are numbered."""
    if names is None:
        return [str(number + 1) for number in range(width)]
    names = (names + [""] * width)[:width]
    first = {name: place for place, name in reversed(list(enumerate(names)))}
    return [
        name if name and first[name] == place else f"{name or 'Unnamed'}: {place + 1}"
        for place, name in enumerate(names)
    ]


def data_rows(table: RawTable) -> RawTable:
    """Drops empty rows, repeats of the header, and a last row of totals."""
    table = table.filter(~_where_all(table, lambda text, _: text.is_null()))
    if table.headed:
        repeats = _where_all(table, lambda text, name: pc.equal(text, name))
        table.report.drop(int(repeats.sum()), "lines", f"the header again in {table.name}")
        table = table.filter(~repeats)
    if len(table) > 1:
        row = table.filter(table.rows == table.rows[-1])
        last = pa.concat_arrays([row.text(name) for name in table.columns])
        if matches(last.drop_null(), _TOTAL)[0]:
            table.report.drop(1, "lines", f"the totals in row {table.rows[-1]} of {table.name}")
            table = table.filter(table.rows < table.rows[-1])
    return table


def _where_all(table: RawTable, test: Callable[[pa.Array, str], pa.Array]) -> np.ndarray:
    """Marks the rows in which every cell passes. Only the first column is read whole."""
    marks = []
    for piece in table.pieces():
        passed = piece
        for name in table.columns:
            if len(passed):
                passed = passed.filter(flags(test(passed.text(name), name)))
        marks.append(np.isin(piece.rows, passed.rows))
    return np.concatenate(marks)


def find_start(rows: list[list[str]], header: frozenset[str]) -> tuple[int, bool]:
    """Returns the first row of the table, below any title, and whether it names the columns."""
    known = [len({plain(cell) for cell in row} & header) for row in rows]
    filled = [sum(map(bool, row)) for row in rows]
    usual = np.median([count for count in filled if count] or 0)
    start = next(i for i, count in enumerate(filled) if count > usual / 2 or not usual)
    for index, count in enumerate(known[: start + _MOST_TITLE_ROWS]):
        if count > 1 and not _NUMBER_OR_DATE.fullmatch(rows[index][0]) and not _recurs(rows, index):
            return index, True
    if _recurs(rows, start) or any(map(_NUMBER_OR_DATE.fullmatch, rows[start])):
        return start, False
    # Names have no digits as a rule, and ids do. A lone unknown word is more likely an id.
    unknown_words = len(rows[start]) > 1 and not re.search(r"\d", rows[start][0])
    return start, known[start] > 0 or unknown_words


def _recurs(rows: list[list[str]], index: int) -> bool:
    """Tells whether a cell comes again in its column, as values do and names do not."""
    row = rows[index]
    others = (other for other in rows if other != row and len(other) == len(row))
    return any(a and a == b for other in others for a, b in zip(row, other, strict=True))
