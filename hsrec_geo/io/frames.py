"""Opens a table that is in memory: one of pandas, Polars, DuckDB or Arrow."""

from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from hsrec_geo import limits
from hsrec_geo.io.cells import to_arrow, without_views
from hsrec_geo.io.table import RawTable


class ArrowStream(Protocol):
    """Any table that follows Arrow's PyCapsule interface."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Frame: TypeAlias = pd.DataFrame | ArrowStream


def is_frame(value: object) -> bool:
    """Tells a table from anything else, without reading it. One column is a stream too."""
    kind = type(value)
    is_column = hasattr(kind, "dtype") or kind is pa.ChunkedArray
    return _is_lazy(value) or (hasattr(kind, "__arrow_c_stream__") and not is_column)


def read_frame(frame: Any, name: str) -> RawTable:
    """Opens a table. The columns of pandas stay as they are until they are needed."""
    if isinstance(frame, pd.DataFrame):
        return _read_pandas(frame, name)
    frame = frame.collect() if _is_lazy(frame) else frame
    if "Object" in map(str, getattr(frame, "dtypes", ())):  # Polars would hand over addresses.
        frame = {column.name: to_arrow(column) for column in frame}
    frame = frame if isinstance(frame, pa.Table) else pa.table(frame)
    limits.COLUMNS.check(frame.num_columns, name)
    plain = pa.schema([field.with_type(without_views(field.type)) for field in frame.schema])
    cells = frame if plain == frame.schema else frame.cast(plain)
    return RawTable(name, cells.column_names, cells, np.arange(1, len(cells) + 1))


def _is_lazy(value: object) -> bool:
    return hasattr(type(value), "collect_schema") and hasattr(type(value), "collect")


def _read_pandas(cells: pd.DataFrame, name: str) -> RawTable:
    limits.COLUMNS.check(cells.shape[1], name)
    rows = np.arange(1, len(cells) + 1)
    if any(level is not None and level not in cells.columns for level in cells.index.names):
        cells = cells.reset_index()
    if not cells.columns.is_unique:
        cells = cells.loc[:, ~cells.columns.duplicated()]
    labels: list[Any] = cells.columns.tolist()
    if labels and labels == list(range(len(labels))):
        return RawTable(name, [str(label + 1) for label in labels], cells, rows, headed=False)
    return RawTable(name, [str(label) for label in labels], cells, rows)
