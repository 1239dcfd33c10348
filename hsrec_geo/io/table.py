"""A table of any origin, whose errors point at their row."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo import limits
from hsrec_geo.errors import InputError
from hsrec_geo.io.cells import (
    TEXT,
    as_text,
    codes,
    filter_chunks,
    flags,
    is_rounded,
    sample,
    to_arrow,
    to_ids,
    trim,
    without,
)
from hsrec_geo.io.ids import as_integers, is_abridged, true_marks
from hsrec_geo.io.report import DropReport

_COLUMNS_SHOWN = 50
_MANY_ROWS = 1_000_000


@dataclass(frozen=True)
class RawTable:
    """Named columns, each converted only when it is asked for.

    Attributes:
        name: What messages call the table.
        columns: The names of the columns: "1", "2" and so on if there is no header.
        cells: The values.
        rows: The number of each row in its file, from one.
        headed: Whether the source names its columns.
        guessed: Whether that was judged from its first rows, as in a text file.
        sparse: Whether the source leaves out a column that has no values, as JSON does.
        parts: The names of the files that the table was joined from, if there were several.
        part: Which of those each row is from.
        report: Takes the cells of id columns that stand for no value.
        verbatim: Ids that are read as they are written, because a model holds them so.
    """

    name: str
    columns: list[str]
    cells: pa.Table | pd.DataFrame
    rows: np.ndarray
    headed: bool = True
    guessed: bool = False
    sparse: bool = False
    parts: tuple[str, ...] = ()
    part: np.ndarray | None = None
    report: DropReport = field(default_factory=DropReport)
    verbatim: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return len(self.rows)

    def column(self, name: str) -> pa.Array:
        """Returns a column in the type that it came in."""
        self._release()
        position = self._positions[name]
        if not isinstance(self.cells, pd.DataFrame):
            return to_arrow(self.cells.column(position))
        series = self.cells[self.cells.columns[position]]
        # Arrow takes far longer to find its way into a series than to convert a short one.
        if isinstance(series.dtype, pd.StringDtype):
            return to_arrow(pa.array(series.array))
        return to_arrow(series.to_numpy() if isinstance(series.dtype, np.dtype) else series)

    def text(self, name: str) -> pa.Array:
        """Returns a column as trimmed text, with null for empty cells."""
        return self.to_text(name, self.column(name))

    def values(self, name: str) -> pa.Array:
        """Returns any column as text, null where a cell holds no value, or several."""
        if pa.types.is_nested((cells := self.column(name)).type):
            return pa.nulls(len(cells), TEXT)
        text = self.to_text(name, cells)
        return without(text, true_marks(text, self.verbatim))

    def ids(self, name: str) -> pa.Array:
        """Returns a column of ids as they are meant.

        A mark such as ``NULL`` is an empty cell, and is reported. ``17.0`` is ``17`` if the whole
        column is written so.
        """
        return self.coded_ids(name).dictionary_decode()

    def coded_ids(self, name: str) -> pa.DictionaryArray:
        """Returns `ids` with a dictionary, which holds each once, in the order of appearance."""
        ids = self._coded_as_written(name)
        if is_abridged(ids.dictionary).any():
            abridged = is_abridged(ids.dictionary_decode())
            self.refuse(name, abridged, "has lost digits, as in a spreadsheet: export ids as text")
        if marks := true_marks(ids.dictionary, self.verbatim):
            empty, ids = ids.null_count, without(ids, marks)
            why = f'no value in "{name}" of {self.name} ({sample(marks)})'
            self.report.drop(ids.null_count - empty, "cells", why)
        if self.verbatim and not self.verbatim.isdisjoint(ids.dictionary.to_pylist()):
            return ids
        return as_integers(ids, self.part)

    def written_ids(self, name: str) -> pa.Array:
        """Returns a column of ids as written, to look up among ids that are held."""
        if pa.types.is_integer((cells := self.column(name)).type):
            return cells.cast(TEXT)
        if (rounded := is_rounded(cells)).any():
            self.refuse(name, rounded, "is a float too large to be exact: store ids as text")
        ids = self.to_text(name, cells if pa.types.is_nested(cells.type) else to_ids(cells))
        lengths = pc.binary_length(ids)
        lengths = lengths.fill_null(0) if lengths.null_count else lengths
        self.check(limits.ID_BYTES, name, lengths.to_numpy())
        return ids

    def to_text(self, name: str, cells: pa.Array) -> pa.Array:
        """Does what :meth:`text` does, for a column that has been fetched already."""
        if pa.types.is_nested(cells.type):
            self.refuse(name, flags(cells.is_valid()), "is not a single value")
        return trim(as_text(cells))

    def filter(self, keep: np.ndarray) -> "RawTable":
        """Returns the rows under a mask."""
        if keep.all():
            return self
        cells = self.cells
        cells = cells[keep] if isinstance(cells, pd.DataFrame) else _filtered(cells, keep)
        part = None if self.part is None else self.part[keep]
        return replace(self, cells=cells, rows=self.rows[keep], part=part)

    def pieces(self) -> Iterator["RawTable"]:
        """Yields at least one run of rows, none so long that a copy of a column would matter."""
        for first in range(0, len(self) or 1, _MANY_ROWS):
            own = slice(first, first + _MANY_ROWS)
            part = None if self.part is None else self.part[own]
            yield replace(self, cells=self.cells[own], rows=self.rows[own], part=part)

    def packed(self, name: str, coded: bool) -> "RawTable":
        """The same table with a column in one piece, or `coded` by a dictionary, to save memory."""
        if isinstance(self.cells, pd.DataFrame):
            return self
        position = self._positions[name]
        cells = self.cells.column(position)
        if not (cells.type in (pa.string(), TEXT) or pa.types.is_integer(cells.type)):
            return self
        self._release()
        cells = cells.cast(TEXT) if cells.type == pa.string() else cells
        cells = cells.dictionary_encode().combine_chunks() if coded else to_arrow(cells)
        return replace(self, cells=self.cells.set_column(position, name, cells))

    def where(self, index: int) -> str:
        """Names the file and the row at a position of the table."""
        name = self.name if self.part is None else self.parts[self.part[index]]
        return f"{name}, row {self.rows[index]}"

    def check(self, limit: limits.Limit, column: str, counts: np.ndarray) -> None:
        """Holds a count for each row's cell to a limit."""
        if len(counts):
            row = int(counts.argmax())
            limit.check(counts[row], f'{self.where(row)}: column "{column}"')

    def refuse(self, column: str, bad: np.ndarray, problem: str) -> NoReturn:
        """Raises an error that shows the first cell under a mask."""
        first = int(bad.argmax())
        value = self.column(column)[first].as_py()
        value = "" if value is None else str(value)[:60]
        label = column if self.headed else f"column {column}"
        raise InputError(f'{self.where(first)}: {label} "{value}" {problem}')

    def lacks(self, what: str, advice: str) -> NoReturn:
        """Raises an error about a missing column, which lists those that there are."""
        found = sample(self.columns, _COLUMNS_SHOWN)
        raise InputError(f"{self.name} has no {what}. Its columns are {found}. {advice}")

    def _release(self) -> None:
        if len(self) > _MANY_ROWS:  # What the last column's conversion used would add to the peak.
            pa.default_memory_pool().release_unused()

    def _coded_as_written(self, name: str) -> pa.DictionaryArray:
        """`written_ids`. Of a column that has a dictionary, only each id's first row is read."""
        stored = self.cells[self._positions[name]] if isinstance(self.cells, pa.Table) else None
        if stored is None or stored.num_chunks != 1 or not pa.types.is_dictionary(stored.type):
            return self.written_ids(name).dictionary_encode()
        cells = stored.chunk(0)
        cells = cells.cast(pa.dictionary(pa.int32(), cells.type.value_type))
        first = np.full(len(cells.dictionary) + 1, len(cells))  # The last place is that of null.
        np.minimum.at(first, codes(cells), np.arange(len(cells)))
        keep = np.zeros(len(cells) + 1, bool)
        keep[first] = True
        own = replace(self, columns=[name], cells=pa.table([cells], [name])).filter(keep[:-1])
        place = np.full(len(first), -1)
        place[codes(cells.filter(keep[:-1]))] = np.arange(len(own))
        ids = own.written_ids(name).dictionary_encode()
        numbers = ids.indices.take(pa.array(place, mask=place < 0)).take(cells.indices)
        return pa.DictionaryArray.from_arrays(numbers, ids.dictionary)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: place for place, name in reversed(list(enumerate(self.columns)))}


def _filtered(cells: pa.Table, keep: np.ndarray) -> pa.Table:
    if len(cells) <= _MANY_ROWS:
        return cells.filter(keep)
    return pa.table([filter_chunks(column, keep) for column in cells.columns], schema=cells.schema)
