"""A sample of a table, on which guesses about its columns are checked."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo.io.cells import TEXT, flags, matches
from hsrec_geo.io.ids import find_marks
from hsrec_geo.io.table import RawTable

ENOUGH = 20
"""The rows that it takes to tell a pattern from chance."""

_BLOCKS, _BLOCK_ROWS = 20, 1_000


class Probe:
    """Answers questions about columns from runs of rows, spread over the whole table.

    Args:
        whole: The table. Nothing of it is read until a question needs it.
    """

    def __init__(self, whole: RawTable) -> None:
        self.whole = whole
        self._text: dict[str, pa.Array] = {}

    @cached_property
    def table(self) -> RawTable:
        """The sampled rows. Neighbours stay together, as an order's lines are neighbours."""
        keep = np.zeros(len(self.whole), bool)
        for start in np.linspace(0, max(len(keep) - _BLOCK_ROWS, 0), _BLOCKS, dtype=np.int64):
            keep[start : start + _BLOCK_ROWS] = True
        return self.whole.filter(keep)

    def text(self, column: str) -> pa.Array:
        """The sampled cells, null where they hold no value, or several."""
        if column not in self._text:
            self._text[column] = single_values(self.table, column)
        return self._text[column]

    def codes(self, column: str) -> np.ndarray:
        """Numbers the sampled cells, alike where they are equal, and -1 where they are empty."""
        return codes(self.text(column))

    def values(self, column: str) -> pa.Array:
        """The distinct values of the sample."""
        return self.text(column).unique().drop_null()

    def share(self, column: str, pattern: str) -> float:
        """The share of the distinct values in which a regular expression is found."""
        found = matches(self.values(column), pattern)
        return float(found.mean()) if len(found) else 0.0

    def filled(self, *columns: str) -> float:
        """The share of the rows that have a value in any of the columns."""
        valid = np.any([flags(self.text(column).is_valid()) for column in columns], axis=0)
        return float(valid.mean()) if len(valid) else 0.0

    def is_empty(self, column: str) -> bool:
        """Whether no row of the whole table has a value."""
        return not self.filled(column) and not len(single_values(self.whole, column).drop_null())

    def agreement(self, column: str, *keys: str, least: int = ENOUGH) -> float:
        """How often a row has the value of the last row with the same keys.

        It is 1 if the keys determine the column, and NaN with fewer than ``least`` such rows.
        """
        rows = np.stack([self.codes(name) for name in (column, *keys)])
        rows = rows[:, (rows >= 0).all(0)]
        same = np.diff(rows[:, np.lexsort(rows[1:])]) == 0
        agree = same[0, same[1:].all(0)]
        return float(agree.mean()) if len(agree) >= least else np.nan

    def describes(self, column: str, key: str | None) -> bool:
        """Whether a column varies, but only with the key, as a brand does with its item."""
        return key is not None and len(self.values(column)) > 1 and self.agreement(column, key) == 1


def single_values(table: RawTable, column: str) -> pa.Array:
    """Returns any column as text, null where a cell holds no value, or several."""
    cells = table.column(column)
    if pa.types.is_nested(cells.type):
        return pa.nulls(len(cells), TEXT)
    text = table.to_text(column, cells)
    return without(text, find_marks(text))


def without(text: pa.Array, values: pa.Array) -> pa.Array:
    """Empties the cells that hold one of the values."""
    return pc.if_else(pc.is_in(text, values), None, text) if len(values) else text


def codes(cells: pa.Array) -> np.ndarray:
    """Numbers cells by their first appearance, with -1 for nulls."""
    indices = cells.dictionary_encode().indices
    return (indices.fill_null(-1) if indices.null_count else indices).to_numpy()
