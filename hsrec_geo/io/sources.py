"""Opens a file or frame as a table."""

import math
import os
import re
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow as pa

from hsrec_geo import limits
from hsrec_geo.errors import InputError
from hsrec_geo.filenames import user_path
from hsrec_geo.io.delimited import read_delimited
from hsrec_geo.io.parquet import read_parquet
from hsrec_geo.io.records import read_records
from hsrec_geo.io.report import Report
from hsrec_geo.io.streams import chunks, reading, whole_lines
from hsrec_geo.io.table import Table

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | pa.Table
"""A path to CSV, TSV, Parquet or JSON Lines, compressed or not, or a table in memory."""

# Text is hardly ever valid UTF-8 by chance, however odd it looks. Almost any is valid Windows-1252.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_MOST_CHAOS = 0.2


def read_table(
    source: Source, what: str, header: frozenset[str], encoding: str | None, report: Report
) -> Table:
    """Opens a source.

    Args:
        source: A file or a table in memory.
        what: What messages call a table that has no file name.
        header: Names by which the header row of a text file can be known.
        encoding: That of a text file, if it is not UTF-8, UTF-16 or Windows-1252.
        report: Takes the lines that are not data.
    """
    if isinstance(source, pd.DataFrame | pa.Table):
        return _in_memory(source, what)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"{what} must be a path or a DataFrame, not {type(source).__name__}")
    path = user_path(source)
    with reading(path):
        if path.is_dir() or not path.exists():
            raise InputError(f"{path}: {'is a folder' if path.is_dir() else 'no such file'}")
        return _read_file(path, header, encoding, report)


def _read_file(path: Path, header: frozenset[str], encoding: str | None, report: Report) -> Table:
    name, stream = str(path), chunks(path)
    start = next(stream, b"")
    whole = chain([start], stream)
    if start.startswith(b"PAR1"):
        return _in_memory(read_parquet(b"".join(whole), name), name)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path} is a workbook or an archive: save the table as CSV")
    # A JSON array may be one line, so the end of a record counts as that of a line.
    content = b"".join(whole_lines(whole, path, b"\n\r}"))
    content = _decode(content, encoding, path).lstrip("\ufeff").encode()
    named_json = {".json", ".jsonl", ".ndjson"}.intersection(path.suffixes[-2:])
    if re.match(rb"\s*(\[\s*)?\{", content) or (named_json and b"{" in content):
        return _in_memory(read_records(content, name), name)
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


def _in_memory(cells: pd.DataFrame | pa.Table, name: str) -> Table:
    limits.COLUMNS.check(cells.shape[1], name)
    rows = np.arange(1, len(cells) + 1)
    if not isinstance(cells, pd.DataFrame):
        return Table(name, cells.column_names, cells, rows)
    if any(level is not None and level not in cells.columns for level in cells.index.names):
        cells = cells.reset_index()
    if not cells.columns.is_unique:
        cells = cells.loc[:, ~cells.columns.duplicated()]
    labels: list[Any] = cells.columns.tolist()
    if labels and labels == list(range(len(labels))):
        return Table(name, [str(label + 1) for label in labels], cells, rows, headed=False)
    return Table(name, [str(label) for label in labels], cells, rows)
