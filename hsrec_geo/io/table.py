"""A table of any origin, whose errors point at their row."""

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
        if len(self) > _MANY_ROWS:  # What the last column's conversion used would add to the peak.
            pa.default_memory_pool().release_unused()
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
        ids = self.written_ids(name)
        if (abridged := is_abridged(ids)).any():
            self.refuse(name, abridged, "has lost digits, as in a spreadsheet: export ids as text")
        if marks := true_marks(ids, self.verbatim):
            empty, ids = ids.null_count, without(ids, marks)
            why = f'no value in "{name}" of {self.name} ({sample(marks)})'
            self.report.drop(ids.null_count - empty, "cells", why)
        if self.verbatim and not self.verbatim.isdisjoint(ids.unique().to_pylist()):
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
        cells = cells[keep] if isinstance(cells, pd.DataFrame) else cells.filter(keep)
        part = None if self.part is None else self.part[keep]
        return replace(self, cells=cells, rows=self.rows[keep], part=part)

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

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: place for place, name in reversed(list(enumerate(self.columns)))}
