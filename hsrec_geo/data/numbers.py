"""Reads numbers as people write them."""

import numpy as np
import pyarrow as pa

from hsrec_geo.data.table import Table


def read_numbers(table: Table, column: str) -> np.ndarray:
    """Returns a column as floats, with NaN for empty cells."""
    return table.text(column).cast(pa.float64()).to_numpy(zero_copy_only=False)
