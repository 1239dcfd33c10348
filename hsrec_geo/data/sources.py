"""Opens a file or frame as a table."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.json
import pyarrow.parquet

from hsrec_geo.data.delimited import read_delimited
from hsrec_geo.data.report import Report
from hsrec_geo.data.table import Table
from hsrec_geo.errors import InputError

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | pa.Table
"""A path to CSV, TSV, Parquet or JSON Lines, compressed or not, or a table in memory."""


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
    path = Path(source).expanduser()
    if path.is_dir() or not path.exists():
        raise InputError(f"{path}: {'is a folder' if path.is_dir() else 'no such file'}")
    try:
        return _read_file(path, header, encoding, report)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path} cannot be read: {error}") from error


def _read_file(path: Path, header: frozenset[str], encoding: str | None, report: Report) -> Table:
    with pa.input_stream(path, compression="detect") as stream:
        content = stream.read()
    if content.startswith(b"PAR1"):
        return _in_memory(pyarrow.parquet.read_table(pa.BufferReader(content)), str(path))
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path} is a workbook or an archive: save the table as CSV")
    content = _decode(content, encoding, path).lstrip("\ufeff").encode()
    named_json = {".json", ".jsonl", ".ndjson"}.intersection(path.suffixes[-2:])
    if re.match(rb"\s*(\[\s*)?\{", content) or (named_json and b"{" in content):
        return _in_memory(_read_json(content, path), str(path))
    return read_delimited(content, str(path), header, report)


def _read_json(content: bytes, path: Path) -> pa.Table | pd.DataFrame:
    """Reads JSON Lines, or an array of records."""
    with suppress(pa.ArrowInvalid):
        return pyarrow.json.read_json(pa.BufferReader(content))
    # Arrow is far faster, but takes neither an array nor a column of ids such as 7 and "A7".
    decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str).decode
    text = content.decode()
    if not re.match(r"\s*\[", text):
        # The line breaks stay, so that an error names the right line.
        text = "[" + re.sub(r"\}(?=\s*[\r\n]\s*\{)", "},", text) + "]"
    try:
        return pd.DataFrame(decode(text), dtype=object)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno} is not JSON: {error.msg}") from None


def _decode(content: bytes, encoding: str | None, path: Path) -> str:
    if encoding:
        try:
            return content.decode(encoding)
        except (LookupError, UnicodeError) as error:
            raise InputError(f"{path} cannot be read with --encoding {encoding}: {error}") from None
    text = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if text is None:
        raise InputError(f"{path} is not UTF-8, UTF-16 or Windows-1252 text: give its --encoding")
    return str(text)


def _in_memory(cells: pd.DataFrame | pa.Table, name: str) -> Table:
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
