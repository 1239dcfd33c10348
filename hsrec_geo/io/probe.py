"""A sample of a table of events, on which guesses about its columns are checked."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from hsrec_geo.io.cells import codes, flags, matches
from hsrec_geo.io.names import EVENTS, qualified, ranked
from hsrec_geo.io.schema import Schema
from hsrec_geo.io.table import RawTable

Catalogue = Mapping[str, pa.Array]
"""The columns of other tables that may hold the ids of the items, by their names."""

ENOUGH = 20
"""The rows that it takes to tell a pattern from chance."""

_BLOCKS, _BLOCK_ROWS = 20, 1_000


@dataclass
class Probe:
    """Answers questions about columns from runs of rows, spread over the whole table.

    Attributes:
        whole: The table. Nothing of it is read until a question needs it.
        asked: What the user asked for, or what was chosen for an earlier table.
        catalogue: The ids that other tables give the items.
        roles: The column of each role, as far as they have been chosen.
    """

    whole: RawTable
    asked: Schema
    catalogue: Catalogue
    roles: dict[str, str] = field(default_factory=dict)
    _text: dict[str, pa.Array] = field(default_factory=dict)

    @property
    def free(self) -> list[str]:
        """The columns that have no role yet."""
        return [column for column in self.whole.columns if column not in self.roles.values()]

    def named(self, role: str, *, loosely: bool = False) -> list[str]:
        """The free columns with values and a role's usual name, or one that ends in it."""
        found = ranked(self.free, EVENTS[role])
        found += qualified(self.free, EVENTS[role]) if loosely else []
        return [column for column in found if not self.is_empty(column)]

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
            self._text[column] = self.table.values(column)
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
        return not self.filled(column) and not len(self.whole.values(column).drop_null())

    def agreement(self, column: str, *keys: str, least: int = ENOUGH) -> float:
        """How often a row has the value of the last row with the same keys.

        It is 1 if the keys determine the column, and NaN with fewer than ``least`` such rows.
        """
        rows = np.stack([self.codes(name) for name in (column, *keys)])
        rows = rows[:, (rows >= 0).all(0)]
        same = np.diff(rows[:, np.lexsort(rows[1:])]) == 0
        agree = same[0, same[1:].all(0)]
        return float(agree.mean()) if len(agree) >= least else np.nan

    def describes(self, column: str, role: str) -> bool:
        """Whether a column varies, but only with a role's, as a brand does with its item."""
        key = self.roles.get(role)
        return key is not None and len(self.values(column)) > 1 and self.agreement(column, key) == 1

    def changes(self, numbers: np.ndarray, key: str) -> pd.Series:
        """How a number for each sampled row differs from that of the last row with its key."""
        return pd.Series(numbers).groupby(self.codes(key)).diff().dropna()
