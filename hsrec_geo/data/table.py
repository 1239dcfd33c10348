"""A table of any origin, whose errors point at their row."""

from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa

from hsrec_geo.data.cells import as_text, flags, to_arrow, trim
from hsrec_geo.errors import InputError


@dataclass(frozen=True)
class Table:
    """Named columns, each converted only when it is asked for.

    Attributes:
        name: What messages call the table.
        columns: The names of the columns: "1", "2" and so on if there is no header.
        cells: The values.
        rows: The number of each row in its file, from one.
        headed: Whether the source names its columns.
    """

    name: str
    columns: list[str]
    cells: pa.Table | pd.DataFrame
    rows: np.ndarray
    headed: bool = True

    def __len__(self) -> int:
        return len(self.rows)

    def column(self, name: str) -> pa.Array:
        """Returns a column in the type that it came in."""
        position = self.columns.index(name)
        if not isinstance(self.cells, pd.DataFrame):
            return to_arrow(self.cells.column(position))
        return to_arrow(self.cells[self.cells.columns[position]])

    def text(self, name: str) -> pa.Array:
        """Returns a column as trimmed text, with null for empty cells."""
        return self.to_text(name, self.column(name))

    def ids(self, name: str) -> pa.Array:
        """Returns a column of ids as text, unless floating point has already rounded them."""
        cells = self.column(name)
        if pa.types.is_floating(cells.type):
            numbers = cells.to_numpy(zero_copy_only=False)
            rounded = np.spacing(np.abs(numbers)) > 1
            if rounded.any():
                self.refuse(name, rounded, "is a float too large to be exact: store ids as text")
        return self.to_text(name, cells)

    def to_text(self, name: str, cells: pa.Array) -> pa.Array:
        """Does what :meth:`text` does, for a column that has been fetched already."""
        if pa.types.is_nested(cells.type):
            self.refuse(name, flags(cells.is_valid()), "is not a single value")
        return trim(as_text(cells))

    def filter(self, keep: np.ndarray) -> "Table":
        """Returns the rows under a mask."""
        if keep.all():
            return self
        cells = self.cells
        cells = cells[keep] if isinstance(cells, pd.DataFrame) else cells.filter(keep)
        return replace(self, cells=cells, rows=self.rows[keep])

    def refuse(self, column: str, bad: np.ndarray, problem: str) -> NoReturn:
        """Raises an error that shows the first cell under a mask."""
        first = int(bad.argmax())
        value = self.column(column)[first].as_py()
        value = "" if value is None else str(value)[:60]
        label = column if self.headed else f"column {column}"
        raise InputError(f'{self.name}, row {self.rows[first]}: {label} "{value}" {problem}')

    def lacks(self, what: str, advice: str) -> NoReturn:
        """Raises an error about a missing column, which lists those that there are."""
        found = ", ".join(f'"{column}"' for column in self.columns)
        raise InputError(f"{self.name} has no {what}. Its columns are {found}. {advice}")
