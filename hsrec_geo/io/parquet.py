"""Reads Parquet, of which a few bytes can stand for any number of rows."""

from itertools import islice

import pyarrow as pa
import pyarrow.parquet

from hsrec_geo import limits
from hsrec_geo.io.cells import to_arrow

_SAMPLE_ROWS = 4


def read_parquet(content: bytes, name: str) -> pa.Table:
    """Reads a file's table, unless its footer or its first rows show it to be past a limit."""
    file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
    meta = file.metadata
    limits.COLUMNS.check(meta.num_columns, name)
    groups = map(meta.row_group, range(meta.num_row_groups))
    parts = (group.column(column) for group in groups for column in range(meta.num_columns))
    stated = sum(part.num_values + part.total_uncompressed_size for part in parts)
    limits.TABLE_EXPANSION.check_sizes(stated, len(content), name)
    # The footer counts a text once, however many rows repeat it. The lightest of a few rows stands
    # for all, so that one long cell refuses no file.
    rows = islice(file.iter_batches(1), _SAMPLE_ROWS)
    lightest = min((sum(map(_weight, row.columns)) for row in rows), default=0)
    limits.TABLE_EXPANSION.check_sizes(lightest * meta.num_rows, len(content), name)
    return file.read()


def _weight(cell: pa.Array) -> int:
    """The bytes of one cell, without the dictionary that all lists of categories share."""
    return to_arrow(cell.to_pylist() if pa.types.is_nested(cell.type) else cell).nbytes
