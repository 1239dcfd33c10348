"""Reads a CSV or TSV file, whatever its delimiter and its quotes."""

import csv
import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from hsrec_geo import limits
from hsrec_geo.errors import InputError
from hsrec_geo.io.cells import sample
from hsrec_geo.io.layout import data_rows, find_start, name_columns
from hsrec_geo.io.report import DropReport
from hsrec_geo.io.streams import arrow_copy, drain
from hsrec_geo.io.table import RawTable

_SAMPLE_BYTES = 20_000
_EMPTY_CELL_BYTES = 4
_DOUBLE_COLON = "\x1f"  # Stands in for MovieLens' "::", as Arrow takes only one character.
_QUOTED = re.compile(r'(?<![^,;\t| \r\n])"(?:[^"]|"")*+"(?![^,;\t|\r\n])')


def read_delimited(
    blocks: list[bytes], name: str, header: frozenset[str], report: DropReport
) -> RawTable:
    """Reads UTF-8 text as a table of strings.

    Args:
        blocks: The whole file, which is not blank, cut at the ends of lines. The list is emptied,
            so that the text is freed as the table grows.
        name: What messages call it.
        header: Names by which its header row can be known.
        report: Takes the lines that are not data.
    """
    delimiter = _find_delimiter(blocks)
    quoted = _settle_quotes(blocks, delimiter, name)
    lines = _first_lines(blocks[0])
    rows, ends = _first_rows(lines, delimiter, quoted, name)

    start, headed = find_start(rows, header)
    report.drop(sum(map(any, rows[:start])), "lines", f"above the table in {name}")
    columns = name_columns(rows[start] if headed else None, _width(rows[start:], headed))
    skipped = start + headed
    offset = len("".join(lines[: ends[skipped - 1]]).encode()) if skipped else 0
    # Arrow gives even an empty line a cell in each column.
    count = sum(block.count(b"\n") or block.count(b"\r") for block in blocks)
    size = _EMPTY_CELL_BYTES * len(columns) * count
    limits.TABLE_EXPANSION.check_sizes(size, sum(map(len, blocks)), name)
    tables: list[pa.Table] = []
    ragged: list[pyarrow.csv.InvalidRow] = []
    while blocks and len(ragged) <= limits.STRAY_LINES.most:
        before = sum(map(len, tables)) + len(ragged)
        body = arrow_copy(memoryview(blocks.pop(0))[0 if tables else offset :] or b"\n")
        cells, stray = _parse(body, delimiter, quoted, columns)
        del body
        tables.append(cells)
        ragged += [row._replace(number=row.number + before) for row in stray]
    pa.default_memory_pool().release_unused()
    _check_ragged(ragged, skipped, name, report)
    cells = pa.concat_tables(tables)
    last = skipped + len(cells) + len(ragged)
    numbers = np.arange(skipped + 1, last + 1, dtype=np.int32 if last < 2**31 else np.int64)
    numbers = np.delete(numbers, [row.number - 1 for row in ragged])
    return data_rows(RawTable(name, columns, cells, numbers, headed, guessed=True, report=report))


def _first_lines(content: bytes) -> list[str]:
    end = re.compile(rb"[\r\n]|\Z").search(content, min(_SAMPLE_BYTES, len(content)))
    return [line.decode() for line in content[: end and end.end()].splitlines(keepends=True)]


def _first_rows(
    lines: list[str], delimiter: str, quoted: bool, name: str
) -> tuple[list[list[str]], list[int]]:
    """Returns the cells of each row, and the number of lines up to its end."""
    # The csv module has one limit on a cell for the whole process, which is only ever raised here.
    csv.field_size_limit(max(csv.field_size_limit(), sum(map(len, lines))))
    reader = csv.reader(lines, delimiter=delimiter, quotechar='"' if quoted else None)
    rows, ends = [], []
    for row in reader:
        limits.COLUMNS.check(len(row), name)
        rows.append([cell.strip() for cell in row])
        ends.append(reader.line_num)
    return rows, ends


def _find_delimiter(blocks: list[bytes]) -> str:
    """Returns the delimiter, and puts the blocks in a form that Arrow can split by it."""
    import clevercsv  # Slow to import, and of no use for frames or Parquet.

    lines = [line for line in _first_lines(blocks[0]) if line.strip()] or [""]
    if told := re.fullmatch(r"sep=([,;\t|])\s*", lines[0]):
        return told[1]
    if all("::" in line and "\t" not in line for line in lines):
        _replace(blocks, "::", _DOUBLE_COLON)
        return _DOUBLE_COLON
    # The sniffer only breaks ties, as it would also split at the "|" of "Action|Comedy".
    bare = [line for line in re.split(r"[\r\n]", _QUOTED.sub('""', "".join(lines))) if line]
    shares = {mark: np.mean([mark in line for line in bare or [""]]) for mark in "\t,;|"}
    marks = [mark for mark, share in shares.items() if share == max(shares.values()) >= 0.5]
    if not marks:
        spaces = {line.strip().count(" ") for line in lines}
        return " " if len(lines) > 1 and spaces in ({2}, {3}) else ","
    text = "".join(lines)[: 2 * _SAMPLE_BYTES]
    dialect = clevercsv.Detector().detect(text, delimiters=marks) if marks[1:] else None
    delimiter = (dialect and dialect.delimiter) or marks[0]
    if all(f"{delimiter} " in line for line in lines):
        _replace(blocks, f'{delimiter} "', f'{delimiter}"')
    return delimiter


def _replace(blocks: list[bytes], old: str, new: str) -> None:
    for number, block in enumerate(blocks):
        blocks[number] = block.replace(old.encode(), new.encode())


def _settle_quotes(blocks: list[bytes], delimiter: str, name: str) -> bool:
    """Tells whether quotes enclose cells. Blocks are joined unless no cell can span two."""
    quoting = [number for number, block in enumerate(blocks) if b'"' in block]
    if not quoting or delimiter == _DOUBLE_COLON:
        return False
    if all(_is_regular(blocks[number], delimiter) for number in quoting):
        return True
    blocks.append(_double_quotes(drain(blocks), delimiter))
    return _is_quoted(blocks[0], delimiter, name)


def _double_quotes(content: bytes, delimiter: str) -> bytes:
    r"""Rewrites ``\"`` as ``""``, if only that reading closes all cells, as in Spark's files."""
    if b"\\" not in content or b'\\"' not in content:  # The first search is far faster.
        return content
    mark = re.escape(delimiter)
    opens, closes = rf'(?<![^{mark}\r\n])"', rf'"(?![^{mark}\r\n])'
    # Before the next cell's opening quote, a backslash is the last letter of this cell.
    escape = rf'\\\\|\\"(?!{mark}"[^{mark}\r\n])'
    doubled, escaped = (
        f"{opens}(?:{piece})*+{closes}" for piece in ('[^"]++|""', rf'[^"\\]++|{escape}|\\')
    )
    is_doubled, is_escaped = (
        re.fullmatch(rf'(?:[^"]++|(?<=[^{mark}\r\n])"|{cell})*+'.encode(), content)
        for cell in (doubled, escaped)
    )
    if is_doubled or not is_escaped:
        return content

    def rewrite(cell: re.Match[bytes]) -> bytes:
        inner = cell[0][1:-1].split(b"\\\\")
        return b'"%s"' % b"\\".join(piece.replace(b'\\"', b'""') for piece in inner)

    return re.sub(escaped.encode(), rewrite, content)


def _is_quoted(content: bytes, delimiter: str, name: str) -> bool:
    """Tells whether quotes enclose cells. A stray one must not swallow the rows after it."""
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


def _is_regular(content: bytes, delimiter: str) -> bool:
    """Settles the usual file quickly: every quote encloses a cell within a line, or is doubled."""
    border = rf"{re.escape(delimiter)}\r\n"
    cell = rf'(?:"(?:[^"\r\n]|"")*"|[^"{border}]*)'
    offsets = pa.array([0, len(content)]).buffers()[1]
    text = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, pa.py_buffer(content)])
    return bool(pc.match_substring_regex(text, f"^{cell}(?:[{border}]{cell})*$").true_count)


def _width(rows: list[list[str]], headed: bool) -> int:
    """Returns the first row's number of cells, give or take a delimiter at the end of the rest."""
    rest = [row for row in rows[1:] if any(row)]
    if not headed or not rest:
        return len(rows[0])
    usual = Counter(map(len, rest)).most_common(1)[0][0]
    shorter = min(usual, len(rows[0]))
    return len(rows[0]) if any(any(row[shorter:]) for row in rows) else usual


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
            content,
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
    ragged: list[pyarrow.csv.InvalidRow], skipped: int, name: str, report: DropReport
) -> None:
    """A line without a delimiter is a remark. Any other may have its cells in the wrong columns."""
    remarks = [row for row in ragged if row.text.strip(",;| \t\x1a")]
    if bad := next((row for row in remarks if row.actual_columns > 1), None):
        raise InputError(
            f"{name}, row {skipped + bad.number}: {bad.actual_columns} cells where the table has"
            f" {bad.expected_columns}: {bad.text[:80]}"
        )
    limits.STRAY_LINES.check(len(ragged), name)
    for row in remarks:
        if row.expected_columns > 2 and row.expected_columns - 1 in map(row.text.count, ",;|\t"):
            raise InputError(
                f"{name}, row {skipped + row.number} has another delimiter than the table:"
                f" {row.text[:80]}. Give files with different delimiters as a list or a folder"
            )
    shown = sample([row.text[:40] for row in remarks], 3)
    report.drop(len(remarks), "lines", f"not rows of the table in {name} ({shown})")
