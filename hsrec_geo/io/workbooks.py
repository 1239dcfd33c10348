"""Takes the table out of an Excel workbook, to be read as any text is."""

import re
from zipfile import ZipFile

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from hsrec_geo import limits
from hsrec_geo.errors import InputError
from hsrec_geo.io.cells import sample
from hsrec_geo.io.names import plain
from hsrec_geo.io.report import DropReport

_SAMPLE_ROWS = 200
_TELLING_NAMES = 3
_CELL_BYTES = 32  # What calamine holds for each cell of a sheet's rectangle, even an empty one.
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>]*+(?<!/)>')
_SHARED_TEXT = re.compile(rb't="s"[^>]*+><(?:\w+:)?v>(\d+)')
# A clock time alone is given Excel's day zero, and a date alone midnight.
_FILLER = r"^1899-12-3[01] (\d\d:.*)$|^(\d{4}-\d\d-\d\d) 00:00:00$"


def sheet_as_csv(content: bytes, name: str, header: frozenset[str], report: DropReport) -> bytes:
    """Returns the sheet that holds the table, or nothing if all are empty."""
    try:
        import fastexcel
    except ImportError:
        raise InputError(
            f"{name}: a workbook needs fastexcel: pip install fastexcel, or save it as CSV"
        ) from None
    sheets = {}
    try:
        book = fastexcel.read_excel(content)
        for title in book.sheet_names:
            sheet = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            if sheet.visible == "visible" and sheet.height:
                sheets[title] = pa.table(sheet.to_arrow())
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{name} cannot be read ({cause}): save it again, or as CSV") from None
    if not sheets:
        return b""
    cells, text = sheets[_choose(sheets, name, header, report)], pa.BufferOutputStream()
    columns = [pc.replace_substring_regex(column, _FILLER, r"\1\2") for column in cells.columns]
    options = pyarrow.csv.WriteOptions(include_header=False)
    pyarrow.csv.write_csv(pa.table(columns, cells.column_names), text, options)
    return bytes(text.getvalue())


def check_sheets(archive: ZipFile, name: str, size: int) -> None:
    """Refuses a workbook whose cells would be too much for `size` bytes.

    One stray cell far from the table is enough, and so is one long text that many cells share.
    """
    paths = archive.namelist()
    shared = b"".join(archive.read(path) for path in paths if path.endswith("sharedStrings.xml"))
    lengths = dict(enumerate(map(len, re.split(rb"</(?:\w+:)?si>", shared))))
    weight = 0
    for sheet in (archive.read(path) for path in paths if path.startswith("xl/worksheets/")):
        letters, height = set(), 0
        for cell in _FILLED_CELL.finditer(sheet):
            letters.add(cell[1])
            height = max(height, int(cell[2]))
        weight += _CELL_BYTES * height * max(map(_column_number, letters), default=0)
        weight += sum(lengths.get(int(text[1]), 0) for text in _SHARED_TEXT.finditer(sheet))
    limits.TABLE_EXPANSION.check_sizes(weight, size, name)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))


def _choose(
    sheets: dict[str, pa.Table], name: str, header: frozenset[str], report: DropReport
) -> str:
    """Takes the only sheet whose header has usual names, or one with several and the most."""

    def usual_names(cells: pa.Table) -> int:
        rows = (filter(None, row.values()) for row in cells[:_SAMPLE_ROWS].to_pylist())
        return max(len(header.intersection(map(plain, row))) for row in rows)

    known = {title: usual_names(cells) for title, cells in sheets.items()}
    best, *others = sorted(known, key=lambda title: -known[title])
    if others:
        first, second = known[best], known[others[0]]
        if first == second or (second and first < _TELLING_NAMES):
            raise InputError(
                f"{name} has several sheets ({sample(sheets)}): save the one to read as a file of"
                " its own, or pass pandas.read_excel(file, sheet_name) from Python"
            )
        why = f'the table in {name} is "{best}", not {sample(others)}'
        report.drop(len(others), "sheets", why)
    return best
