"""Opens files, or a table in memory, as one table."""

import math
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TypeAlias

import charset_normalizer

from hsrec_geo.errors import InputError
from hsrec_geo.filenames import user_path
from hsrec_geo.io.delimited import read_delimited
from hsrec_geo.io.frames import Frame, is_frame, read_frame
from hsrec_geo.io.joining import join
from hsrec_geo.io.parquet import read_parquet
from hsrec_geo.io.records import read_records
from hsrec_geo.io.report import Report
from hsrec_geo.io.streams import chunks, reading, whole_lines
from hsrec_geo.io.table import Table

Source: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | Frame
"""A file, a folder, pattern or list of its parts, or a pandas, Polars, DuckDB or Arrow table."""

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_MOST_CHAOS = 0.2


def is_table(value: object) -> bool:
    """Tells a table, or the paths of its files, from ids. A plain string is an id."""
    paths = value if isinstance(value, list | tuple) and value else [value]
    return is_frame(value) or all(isinstance(path, os.PathLike) for path in paths)


def read_table(
    source: Source, what: str, header: frozenset[str], encoding: str | None, report: Report
) -> Table:
    """Opens a source.

    Args:
        source: Files, or a table in memory.
        what: What messages call a table that has no file name.
        header: Names by which the header row of a text file can be known.
        encoding: That of a text file, if it is not UTF-8.
        report: Takes the lines that are not data, and the cells that hold no id.
    """
    if is_frame(source):
        return replace(read_frame(source, what), report=report)
    tables = []
    for name in source if isinstance(source, list | tuple) else [source]:
        if not isinstance(name, str | os.PathLike):
            raise InputError(f"{what} must be a path or a DataFrame, not {type(name).__name__}")
        path = user_path(name)
        with reading(path):
            if path.is_dir() or not path.exists():
                raise InputError(f"{path}: {'is a folder' if path.is_dir() else 'no such file'}")
            tables.append(_read_file(path, header, encoding, report))
    return replace(join(tables, what, report), report=report)


def _read_file(path: Path, header: frozenset[str], encoding: str | None, report: Report) -> Table:
    name, stream = str(path), chunks(path)
    start = next(stream, b"")
    whole = chain([start], stream)
    if start.startswith(b"PAR1"):
        return read_frame(read_parquet(b"".join(whole), name), name)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path} is a workbook or an archive: save the table as CSV")
    # A JSON array may be one line, so the end of a record counts as that of a line.
    content = b"".join(whole_lines(whole, path, b"\n\r}"))
    content = _decode(content, encoding, path).lstrip("\ufeff").encode()
    named_json = {".json", ".jsonl", ".ndjson"}.intersection(path.suffixes[-2:])
    if re.match(rb"\s*(\[\s*)?\{", content) or (named_json and b"{" in content):
        return read_frame(read_records(content, name), name)
    return read_delimited(content, name, header, report)


def _decode(content: bytes, encoding: str | None, path: Path) -> str:
    if encoding:
        try:
            return content.decode(encoding)
        except (LookupError, UnicodeError) as error:
            raise InputError(f"{path} cannot be read with --encoding {encoding}: {error}") from None
    found = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf)
    text = min(found, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if text is None or (text.encoding == "cp1252" and text.chaos >= _MOST_CHAOS):
        raise InputError(
            f"{path} does not look like UTF-8, UTF-16 or Windows-1252 text: give its --encoding"
        )
    return str(text)
