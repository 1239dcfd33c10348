"""Finds and opens the files of a published data set."""

import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path, PurePosixPath
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from hsrec_geo.data.cells import TEXT, as_text, to_arrow
from hsrec_geo.errors import InputError

Files: TypeAlias = Mapping[str, Path]
"""Files by their names, less any ``.gz``."""

_BLOCK_BYTES = 1 << 22


def files_in(folder: Path) -> Files:
    """Lists a folder. Of a file and its compressed twin, the plain one counts."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    with reading(folder):
        paths = sorted(folder.iterdir(), reverse=True)
    return {
        path.name.removesuffix(".gz"): path
        for path in paths
        if path.is_file() and not path.name.startswith(".")
    }


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Names the file in any error that comes of its being damaged or unreadable."""
    try:
        yield
    except (OSError, UnicodeError, pa.ArrowException, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {error}") from error


def unzip(archive: Path, name: str, folder: Path) -> Path:
    """Copies the file of this name, from wherever it lies in an archive, into a folder."""
    with reading(archive), zipfile.ZipFile(archive) as members:
        for member in members.namelist():
            if PurePosixPath(member).name == name:
                return Path(members.extract(member, folder))
    raise InputError(f"{archive} holds no {name}: delete it and fetch it again")


def lines(path: Path) -> Iterator[tuple[int, str]]:
    """Yields the number and text of each line that is not blank, from UTF-8, compressed or not."""
    with reading(path), TextIOWrapper(pa.input_stream(path), "utf-8-sig") as text:
        yield from ((number, line.strip()) for number, line in enumerate(text, 1) if line.strip())


def scan(
    path: Path,
    columns: Sequence[str],
    keep: Callable[[pa.RecordBatch], pa.Array] | None = None,
    *,
    delimiter: str = "\t",
    headed: bool = False,
) -> pa.Table:
    """Reads some rows of an unquoted table that may be far larger than memory, as text.

    Args:
        path: The file, compressed or not.
        columns: Those to read if the file has a header, or else names for all that it has.
        keep: Marks the rows to keep, a block at a time.
        delimiter: What parts the cells.
        headed: Whether the first row names the columns.
    """
    names = None if headed else columns
    with (
        reading(path),
        pyarrow.csv.open_csv(
            path,
            pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(delimiter=delimiter, quote_char=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(columns, TEXT), include_columns=columns
            ),
        ) as blocks,
    ):
        kept = [block.filter(keep(block)) if keep else block for block in blocks]
        return pa.Table.from_batches(kept, blocks.schema)


def among(column: str, values: Iterable[str]) -> Callable[[pa.RecordBatch], pa.Array]:
    """Makes a ``keep`` for :func:`scan`, which marks the rows that have one of these values."""
    wanted = as_text(to_arrow(values)).unique()
    return lambda rows: pc.is_in(rows[column], wanted)
