"""Finds the table in a CSV or TSV file: its delimiter, its header and the rows that are data."""

import csv
import re
from collections import Counter
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from hsrec_geo import limits
from hsrec_geo.errors import InputError
from hsrec_geo.io.cells import flags, matches, sample
from hsrec_geo.io.names import plain
from hsrec_geo.io.report import Report
from hsrec_geo.io.table import Table

_SAMPLE_BYTES = 20_000
_MOST_TITLE_ROWS = 10
_EMPTY_CELL_BYTES = 4
_DOUBLE_COLON = "\x1f"  # Stands in for MovieLens' "::", as Arrow takes only one character.
_NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d.,:/ TZ+-]*")
_QUOTED = re.compile(r'(?<![^,;\t| \r\n])"(?:[^"]|"")*+"(?![^,;\t|\r\n])')
_TOTAL = r"^\s*((grand |sub)?totals?|sum)\s*:?\s*$"


def read_delimited(content: bytes, name: str, header: frozenset[str], report: Report) -> Table:
    """Reads UTF-8 text as a table of strings.

    Args:
        content: The whole file.
        name: What messages call it.
        header: Names by which its header row can be known.
        report: Takes the lines that are not data.
    """
    if not re.search(rb"[^\s,;]", content):
        raise InputError(f"{name} is empty")
    content, delimiter = _find_delimiter(content)
    quoted = _is_quoted(content, delimiter, name)
    lines = _first_lines(content)
    rows, ends = _first_rows(lines, delimiter, quoted, name)

    start, headed = _find_start(rows, header)
    preamble = [row for row in rows[:start] if any(row)]
    report.drop(len(preamble), "lines", f"above the table in {name}")
    numbers = [str(number + 1) for number in range(_width(rows[start:], headed))]
    columns = _name_columns(rows[start], len(numbers)) if headed else numbers

    skipped = start + headed
    offset = len("".join(lines[: ends[skipped - 1]]).encode()) if skipped else 0
    # Arrow gives even an empty line a cell in each column.
    size = _EMPTY_CELL_BYTES * len(columns) * (content.count(b"\n") or content.count(b"\r"))
    limits.TABLE_EXPANSION.check_sizes(size, len(content), name)
    cells, ragged = _parse(pa.py_buffer(content)[offset:], delimiter, quoted, columns)
    _check_ragged(ragged, skipped, name, report)
    kept = np.delete(np.arange(len(cells) + len(ragged)), [row.number - 1 for row in ragged])
    return _data_rows(Table(name, columns, cells, kept + skipped + 1, headed), report)


def _first_lines(content: bytes) -> list[str]:
    end = re.compile(rb"[\r\n]|\Z").search(content, min(_SAMPLE_BYTES, len(content)))
    return [line.decode() for line in content[: end and end.end()].splitlines(keepends=True)]


def _first_rows(
    lines: list[str], delimiter: str, quoted: bool, name: str
) -> tuple[tuple[list[str], ...], list[int]]:
    """Returns the cells of each row, and the number of lines up to its end."""
    # The csv module has one limit on a cell for the whole process, which is only ever raised here.
    csv.field_size_limit(max(csv.field_size_limit(), sum(map(len, lines))))
    reader = csv.reader(
        lines, delimiter=delimiter, quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    )
    rows, ends = [], []
    for row in reader:
        limits.COLUMNS.check(len(row), name)
        rows.append([cell.strip() for cell in row])
        ends.append(reader.line_num)
    return tuple(rows), ends


def _find_delimiter(content: bytes) -> tuple[bytes, str]:
    """Returns the delimiter, and the content in a form that Arrow can split by it."""
    import clevercsv  # Slow to import, and of no use for frames or Parquet.

    lines = [line for line in _first_lines(content) if line.strip()] or [""]
    if told := re.fullmatch(r"sep=([,;\t|])\s*", lines[0]):
        return content, told[1]
    if all("::" in line and "\t" not in line for line in lines):
        return content.replace(b"::", _DOUBLE_COLON.encode()), _DOUBLE_COLON
    # The sniffer only breaks ties, as it would also split at the "|" of "Action|Comedy".
    bare = [line for line in re.split(r"[\r\n]", _QUOTED.sub('""', "".join(lines))) if line]
    shares = {mark: np.mean([mark in line for line in bare or [""]]) for mark in "\t,;|"}
    marks = [mark for mark, share in shares.items() if share == max(shares.values()) >= 0.5]
    if not marks:
        spaces = {line.strip().count(" ") for line in lines}
        return content, " " if len(lines) > 1 and spaces in ({2}, {3}) else ","
    text = "".join(lines)[: 2 * _SAMPLE_BYTES]
    dialect = clevercsv.Detector().detect(text, delimiters=marks) if marks[1:] else None
    delimiter = (dialect and dialect.delimiter) or marks[0]
    if all(f"{delimiter} " in line for line in lines):
        content = content.replace(f'{delimiter} "'.encode(), f'{delimiter}"'.encode())
    return content, delimiter


def _is_quoted(content: bytes, delimiter: str, name: str) -> bool:
    """Tells whether quotes enclose cells. A stray one must not swallow the rows after it."""
    if b'"' not in content or delimiter == _DOUBLE_COLON:
        return False
    border = rf"{re.escape(delimiter)}\r\n"
    closed = rf'"(?= *(?:[{border}]|\Z))'
    if delimiter == "\t":  # Quotes around both a tab and a line break belong to different rows.
        cell = rf'"(?:[^"\t]++|"")*+{closed}|"(?:[^"\r\n]++|"")*+{closed}'
    else:
        cell = rf'"(?:[^"]++|"")*+{closed}|"[^"\r\n]*+"'
    sound = re.match(rf'(?:[^"]++|(?<=[^{border}])"|{cell})*+'.encode(), content)
    end = sound.end() if sound else 0
    if end < len(content) and delimiter != "\t":
        line = len(content[: end + 1].splitlines())
        raise InputError(f"{name}, line {line}: a cell opens with a quote that is never closed")
    return end == len(content)


def _find_start(rows: tuple[list[str], ...], header: frozenset[str]) -> tuple[int, bool]:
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


def _recurs(rows: tuple[list[str], ...], index: int) -> bool:
    """Tells whether a cell comes again in its column, as values do and names do not."""
    row = rows[index]
    others = (other for other in rows if other != row and len(other) == len(row))
    return any(a and a == b for other in others for a, b in zip(row, other, strict=True))


def _width(rows: tuple[list[str], ...], headed: bool) -> int:
    """Returns the first row's number of cells, give or take a delimiter at the end of the rest."""
    rest = [row for row in rows[1:] if any(row)]
    if not headed or not rest:
        return len(rows[0])
    usual = Counter(map(len, rest)).most_common(1)[0][0]
    shorter = min(usual, len(rows[0]))
    return len(rows[0]) if any(any(row[shorter:]) for row in rows) else usual


def _name_columns(names: list[str], width: int) -> list[str]:
    names = (names + [""] * width)[:width]
    first = {name: place for place, name in reversed(list(enumerate(names)))}
    return [
        name if name and first[name] == place else f"{name or 'Unnamed'}: {place + 1}"
        for place, name in enumerate(names)
    ]


def _parse(
    content: pa.Buffer, delimiter: str, quoted: bool, columns: list[str]
) -> tuple[pa.Table, list[pyarrow.csv.InvalidRow]]:
    """Returns the rows that have a cell for each column, and those that do not.

    If the latter pass their limit, reading stops there and only they come back.
    """
    ragged: list[pyarrow.csv.InvalidRow] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(row)
        return "skip" if len(ragged) <= limits.STRAY_LINES.most else "error"

    block = limits.LINE_BYTES.most  # Arrow needs each row to fit in a block.
    try:
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(content if len(content) else b"\n"),
            pyarrow.csv.ReadOptions(column_names=columns, use_threads=False, block_size=block),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                quote_char='"' if quoted else False,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(columns, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        if len(ragged) <= limits.STRAY_LINES.most:
            raise
        cells = pa.table({})
    return cells, ragged


def _check_ragged(
    ragged: list[pyarrow.csv.InvalidRow], skipped: int, name: str, report: Report
) -> None:
    """A line without a delimiter is a remark. Any other may have its cells in the wrong columns."""
    remarks = [row for row in ragged if row.text.strip(",;| \t\x1a")]
    if bad := next((row for row in remarks if row.actual_columns > 1), None):
        raise InputError(
            f"{name}, row {skipped + bad.number}: {bad.actual_columns} cells where the table has"
            f" {bad.expected_columns}: {bad.text[:80]}"
        )
    limits.STRAY_LINES.check(len(ragged), name)
    shown = sample([row.text[:40] for row in remarks], 3)
    report.drop(len(remarks), "lines", f"not rows of the table in {name} ({shown})")


def _data_rows(table: Table, report: Report) -> Table:
    """Drops empty rows, repeats of the header, and a last row of totals."""
    table = table.filter(~_where_all(table, lambda text, _: text.is_null()))
    if table.headed:
        repeats = _where_all(table, lambda text, name: pc.equal(text, name))
        report.drop(int(repeats.sum()), "lines", f"the header again in {table.name}")
        table = table.filter(~repeats)
    if len(table) > 1:
        row = table.filter(table.rows == table.rows[-1])
        last = pa.concat_arrays([row.text(name) for name in table.columns])
        if matches(last.drop_null(), _TOTAL)[0]:
            report.drop(1, "lines", f"the totals in row {table.rows[-1]} of {table.name}")
            table = table.filter(table.rows < table.rows[-1])
    return table


def _where_all(table: Table, test: Callable[[pa.Array, str], pa.Array]) -> np.ndarray:
    """Marks the rows in which every cell passes. Only the first column is read whole."""
    passed = table
    for name in table.columns:
        if len(passed):
            passed = passed.filter(flags(test(passed.text(name), name)))
    return np.isin(table.rows, passed.rows)
