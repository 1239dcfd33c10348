"""What the readers of all formats share: finding and scanning files, and the tables they return."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from hsrec_geo import limits
from hsrec_geo.data import Parts
from hsrec_geo.errors import InputError
from hsrec_geo.io import DropReport, Source
from hsrec_geo.io.cells import TEXT, as_text, to_arrow
from hsrec_geo.io.streams import arrow_copy, blocks, reading
from hsrec_geo.io.triples import NO_TRIPLES

Files: TypeAlias = Mapping[str, Path]
"""Files by their names, less any ``.gz``."""
TABLES = ("kg", "items", "links")
"""Those beside the events."""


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


def lines(path: Path) -> Iterator[tuple[int, str]]:
    """Yields the number and text of each line that is not blank, from UTF-8, compressed or not."""
    with reading(path):
        every = (line for block in blocks(path) for line in block.splitlines())
        for number, line in enumerate(every, 1):
            if text := line.decode().removeprefix("\ufeff").strip():
                yield number, text


def scan(
    path: Path,
    columns: Sequence[str],
    keep: Callable[[pa.Table], pa.Array] | None = None,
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
    options = (
        pyarrow.csv.ReadOptions(
            column_names=None if headed else columns, block_size=limits.LINE_BYTES.most
        ),
        pyarrow.csv.ParseOptions(delimiter=delimiter, quote_char=False),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(columns, TEXT), include_columns=columns
        ),
    )
    header, kept = b"", []
    with reading(path):
        for block in blocks(path):
            rows = pyarrow.csv.read_csv(arrow_copy(header + block or b"\n"), *options)
            kept.append(rows.filter(keep(rows)) if keep else rows)
            if headed and not header:
                header = block.lstrip(b"\r\n").splitlines(keepends=True)[0]
    return pa.concat_tables(kept)


def among(column: str, values: Iterable[str]) -> Callable[[pa.Table], pa.Array]:
    """Makes a ``keep`` for :func:`scan`, which marks the rows that have one of these values."""
    wanted = as_text(to_arrow(values)).unique()
    return lambda rows: pc.is_in(rows[column], wanted)


@dataclass(frozen=True)
class Tables:
    """A data set as the tables that ``Dataset.from_files`` takes.

    Attributes:
        events: Who did what, and when.
        kg: Facts as triples.
        items: An item table.
        links: Items, and the entities of ``kg`` that they are.
        report: What the reader left out or doubts.
    """

    events: Source | Parts
    kg: Source | None = None
    items: Source | None = None
    links: Source | None = None
    report: DropReport = field(default_factory=DropReport)


def attribute_triples(facts: Iterable[tuple[str, str, str]]) -> pa.Table:
    """Makes triples of items, relations and values, less the empty values and the repeats.

    A tail reads ``director:Ann Lee``, so that no value can pass for an item.
    """
    stripped = dict.fromkeys((item, relation, value.strip()) for item, relation, value in facts)
    rows = [
        {"head": item, "relation": relation, "tail": f"{relation}:{value}"}
        for item, relation, value in stripped
        if value
    ]
    return pa.Table.from_pylist(rows, NO_TRIPLES.schema)
