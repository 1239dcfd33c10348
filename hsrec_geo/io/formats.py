"""Tells the format of a file by its first bytes, and hands it to that format's reader."""

import re
import zipfile
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import chain
from pathlib import PurePosixPath
from typing import IO

import pyarrow as pa

from hsrec_geo import limits
from hsrec_geo.errors import InputError
from hsrec_geo.filenames import in_order
from hsrec_geo.io.columnar import read_feather, read_parquet
from hsrec_geo.io.delimited import read_delimited
from hsrec_geo.io.frames import read_frame
from hsrec_geo.io.ntriples import is_ntriples, read_ntriples
from hsrec_geo.io.records import is_json, read_records
from hsrec_geo.io.report import DropReport
from hsrec_geo.io.streams import drain, reading, unpacked, utf8_blocks, whole_lines
from hsrec_geo.io.table import RawTable
from hsrec_geo.io.workbooks import check_sheets, sheet_as_csv

_COLUMNAR = {b"PAR1": read_parquet, b"ARROW1\0": read_feather, b"\xff" * 4: read_feather}
_ZIP, _XLS = (b"PK\x03\x04", b"PK\x05\x06"), b"\xd0\xcf\x11\xe0"
_UNREAD = {
    "a tar archive": rb"(?s).{257}ustar(  )?\0",
    "a 7-Zip or RAR archive": rb"7z\xbc\xaf|Rar!\x1a",
    "an Avro or ORC file": rb"Obj\x01|ORC[\0-\x08\x0e-\x1f]",
    "an SQLite database": rb"SQLite format 3\0",
    "a pickle": rb"\x80[\x02-\x05]",
    "a NumPy array": rb"\x93NUMPY",
}
_BLANK = re.compile(rb"[\s,;]*+\Z")


@dataclass(frozen=True)
class FileReader:
    """Reads files of any format as tables.

    Attributes:
        header: Names by which the header row of a text file or a sheet can be known.
        encoding: That of text, if it is not UTF-8.
        report: Takes the lines that are not data.
    """

    header: frozenset[str]
    encoding: str | None
    report: DropReport

    def read(self, file: IO[bytes], name: str, packed: int | None = None) -> list[RawTable]:
        """Returns the table in a file, one for each file in an archive, or none if it is empty.

        Args:
            file: At its start.
            name: What messages call it.
            packed: The bytes that it takes in an archive, if it is in one.
        """
        stream = unpacked(file, name, packed)
        start = next(stream, b"")
        whole = chain([start], stream)
        if start.startswith((*_COLUMNAR, *_ZIP, _XLS)):
            return self._read_binary(b"".join(whole), name, packed)
        if kind := next((kind for kind, mark in _UNREAD.items() if re.match(mark, start)), None):
            raise InputError(f"{name} is {kind}: give the table in it as CSV or Parquet")
        # A JSON array may be one line, so the end of a record counts as that of a line.
        lines = whole_lines(whole, name, b"\n\r}")
        if is_ntriples(start, name):  # Always UTF-8.
            return [read_frame(read_ntriples(b"".join(lines), name), name)]
        blocks = utf8_blocks(lines, self.encoding, name)
        if all(map(_BLANK.match, blocks)):
            return []
        if is_json(blocks[0], name):
            return [replace(read_frame(read_records(drain(blocks), name), name), sparse=True)]
        return [read_delimited(blocks, name, self.header, self.report)]

    def _read_binary(self, content: bytes, name: str, packed: int | None) -> list[RawTable]:
        size = packed or len(content)
        for mark, read in _COLUMNAR.items():
            if content.startswith(mark):
                return [read_frame(read(content, name, size), name)]
        if content.startswith(_XLS):
            return self._read_workbook(content, name)
        with zipfile.ZipFile(BytesIO(content)) as archive:
            stated = sum(member.file_size for member in archive.infolist())
            limits.TEXT_EXPANSION.check_sizes(stated, size, name)
            names = set(archive.namelist())
            if "xl/workbook.xml" in names:
                check_sheets(archive, name, size)
                return self._read_workbook(content, name)
            if names & {"mimetype", "[Content_Types].xml"}:
                raise InputError(f"{name} is no .xlsx workbook: save the table as one, or as CSV")
            if packed:
                raise InputError(f"{name} is an archive within an archive: unpack it first")
            return self._read_archive(archive, name, size)

    def _read_workbook(self, content: bytes, name: str) -> list[RawTable]:
        text = sheet_as_csv(content, name, self.header, self.report)
        if _BLANK.match(text):
            return []
        return [read_delimited([text], name, self.header, self.report)]

    def _read_archive(self, archive: zipfile.ZipFile, name: str, size: int) -> list[RawTable]:
        members = {PurePosixPath(m.filename): m for m in archive.infolist() if not m.is_dir()}
        tables: list[RawTable] = []
        weight = 0
        for path in in_order(members):
            inner = f"{name}/{path}"
            try:
                file = archive.open(members[path])
            except RuntimeError as error:  # A password, or a rare method of compression.
                raise InputError(f"{inner} cannot be read ({error}): unpack it first") from None
            with reading(inner), file:
                found = self.read(file, inner, members[path].compress_size or 1)
            tables += found
            weight += sum(t.cells.nbytes for t in found if isinstance(t.cells, pa.Table))
            limits.TABLE_EXPANSION.check_sizes(weight, size, name)
        return tables
