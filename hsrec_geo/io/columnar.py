"""Reads Parquet and Feather, of which a few bytes can stand for any number of rows."""

from collections.abc import Iterable
from itertools import islice

import pyarrow as pa
import pyarrow.parquet

from hsrec_geo import limits
from hsrec_geo.io.cells import to_arrow
from hsrec_geo.io.streams import arrow_copy

_SAMPLE_ROWS = 4


def read_parquet(content: bytes, name: str, size: int) -> pa.Table:
    """Reads a table, unless its footer or its first rows show too much for `size` bytes."""
    file = pyarrow.parquet.ParquetFile(arrow_copy(content))
    meta = file.metadata
    limits.COLUMNS.check(meta.num_columns, name)
    groups = map(meta.row_group, range(meta.num_row_groups))
    parts = (group.column(column) for group in groups for column in range(meta.num_columns))
    stated = sum(part.num_values + part.total_uncompressed_size for part in parts)
    limits.TABLE_EXPANSION.check_sizes(stated, size, name)
    lightest = _lightest(islice(file.iter_batches(1), _SAMPLE_ROWS))
    limits.TABLE_EXPANSION.check_sizes(lightest * meta.num_rows, size, name)
    return file.read()


def read_feather(content: bytes, name: str, size: int) -> pa.Table:
    """Reads an Arrow file or stream, and stops at the batch that is too much for `size` bytes."""
    if content.startswith(b"ARROW1"):
        file = pa.ipc.open_file(arrow_copy(content))
        batches = map(file.get_batch, range(file.num_record_batches))
    else:
        file = batches = pa.ipc.open_stream(arrow_copy(content))
    limits.COLUMNS.check(len(file.schema), name)
    kept, stated, estimated = [], 0, 0
    for batch in batches:
        rows = (batch.slice(row, 1) for row in range(min(len(batch), _SAMPLE_ROWS)))
        estimated += _lightest(rows) * len(batch)
        own = (column for column in batch.columns if not pa.types.is_dictionary(column.type))
        stated += sum(len(column) + column.get_total_buffer_size() for column in own)
        limits.TABLE_EXPANSION.check_sizes(max(stated, estimated), size, name)
        kept.append(batch)
    return pa.Table.from_batches(kept, file.schema)


def _lightest(rows: Iterable[pa.RecordBatch]) -> int:
    """The bytes of the lightest of a few rows, so that one long cell refuses no file.

    They stand for all rows, as a file holds a text once however many rows repeat it.
    """
    return min((sum(map(_weight, row.columns)) for row in rows), default=0)


def _weight(cell: pa.Array) -> int:
    """The bytes of one cell, without the dictionary that all lists of categories share."""
    return to_arrow(cell.to_pylist() if pa.types.is_nested(cell.type) else cell).nbytes
