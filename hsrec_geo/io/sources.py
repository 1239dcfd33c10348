"""Opens files, or a table in memory, as one table."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa

from hsrec_geo.errors import InputError
from hsrec_geo.filenames import STANDARD_INPUT, table_files, user_path
from hsrec_geo.io.formats import FileReader
from hsrec_geo.io.frames import Frame, is_frame, read_frame
from hsrec_geo.io.joining import join, with_partitions
from hsrec_geo.io.report import DropReport
from hsrec_geo.io.streams import opened, reading
from hsrec_geo.io.table import RawTable

Source: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | Frame | RawTable
"""A file, a folder, pattern or list of its parts, or a pandas, Polars, DuckDB or Arrow table."""

_SUFFIXES = re.compile(r"(\.(csv|tsv|jsonl?|parquet|feather|xlsx|gz|bz2|zst|lz4|xz|zip))+$", re.I)


def is_table(value: object) -> bool:
    """Tells a table, or the paths of its files, from ids. A plain string is an id."""
    paths = value if isinstance(value, list | tuple) and value else [value]
    return is_frame(value) or all(isinstance(path, os.PathLike) for path in paths)


def read_table(
    source: Source, what: str, header: frozenset[str], encoding: str | None, report: DropReport
) -> RawTable:
    """Opens a source.

    Args:
        source: Files, or a table in memory.
        what: What messages call a table that has no file name.
        header: Names by which the header row of a text file can be known.
        encoding: That of a text file, if it is not UTF-8.
        report: Takes the lines that are not data, and the cells that hold no id.
    """
    if isinstance(source, RawTable):
        table = source
    elif is_frame(source):
        table = read_frame(source, what)
    else:
        table = _read_files(_paths(source, what), FileReader(header, encoding, report))
    return replace(table, report=report)


def _paths(source: Any, what: str) -> list[Path]:
    names = source if isinstance(source, list | tuple) and source else [source]
    if not all(isinstance(name, str | os.PathLike) for name in names):
        raise InputError(
            f"{what} must be a path, a list of paths or a DataFrame, not {type(source).__name__}"
        )
    return list(map(user_path, names))


def _read_files(paths: list[Path], reader: FileReader) -> RawTable:
    name = _name(paths[0]) + (f" and {len(paths) - 1:,} more" if paths[1:] else "")
    with reading(name):
        files = list(dict.fromkeys(file for path in paths for file in table_files(path)))
    _refuse_copies(files)
    tables = []
    for path in files:
        with reading(_name(path)), opened(path) as file:
            tables += reader.read(file, _name(path))
    if paths[1:] or [table.name for table in tables] != [name]:
        tables = list(map(with_partitions, tables))
    pa.default_memory_pool().release_unused()  # NumPy cannot reuse what the readers are done with.
    return join(tables, name, reader.header, reader.report)


def _name(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def _refuse_copies(files: list[Path]) -> None:
    """A part that lies beside its own compressed or converted copy would count twice."""
    first: dict[str, Path] = {}
    for file in files:
        if (other := first.setdefault(_SUFFIXES.sub("", str(file.absolute())), file)) != file:
            raise InputError(
                f"{other} and {file} look like two copies of one part: remove or rename one,"
                f' or choose by a pattern such as "*{file.suffix}"'
            )
