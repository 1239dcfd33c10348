"""Reads times exactly, as Unix nanoseconds."""

import numpy as np
import pandas as pd
import pyarrow as pa

from hsrec_geo.data.schema import Schema
from hsrec_geo.data.table import Table

NO_TIME = np.iinfo(np.int64).min


def read_times(table: Table, column: str, schema: Schema) -> tuple[np.ndarray, str | None]:
    """Returns a column as Unix nanoseconds, and its format."""
    text = table.text(column)
    try:
        numbers = text.cast(pa.int64()).to_numpy()
    except pa.ArrowInvalid:
        dates = pd.to_datetime(text.to_pandas(), format="ISO8601", utc=True)
        return dates.dt.as_unit("ns").astype("int64").to_numpy(), "ISO8601"
    units = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
    unit = next(u for u, size in units.items() if int(numbers.max(initial=0)) * size < 2**63)
    return numbers * units[unit], unit
