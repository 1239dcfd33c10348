"""Reads Parquet, of which a few bytes can stand for any number of rows."""

import pyarrow as pa
import pyarrow.parquet

from hsrec_geo import limits

_BATCH_ROWS, _BATCH_BYTES = 1 << 16, 1 << 24


def read_parquet(content: bytes, name: str) -> pa.Table:
    """Reads a file's table, a batch at a time, for as long as it stays within the limits."""
    file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
    meta = file.metadata
    limits.COLUMNS.check(meta.num_columns, name)
    groups = map(meta.row_group, range(meta.num_row_groups))
    parts = (group.column(column) for group in groups for column in range(meta.num_columns))
    stated = sum(part.num_values + part.total_uncompressed_size for part in parts)
    limits.TABLE_EXPANSION.check_sizes(stated, len(content), name)
    if not meta.num_rows:
        return file.schema_arrow.empty_table()

    # The footer counts a text once, however many rows repeat it.
    row_bytes = max(next(file.iter_batches(1)).nbytes, 1)
    batches, rows, size = [], 0, 0
    for batch in file.iter_batches(min(_BATCH_ROWS, _BATCH_BYTES // row_bytes + 1)):
        batches.append(batch)
        rows, size = rows + len(batch), size + batch.nbytes
        limits.TABLE_EXPANSION.check_sizes(size, len(content) * rows / meta.num_rows, name)
    return pa.Table.from_batches(batches)
