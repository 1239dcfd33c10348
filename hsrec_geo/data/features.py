"""Dense features of the items, such as text embeddings. A row of zeros stands for "none"."""

from collections.abc import Iterable
from typing import Any, TypeAlias, TypeGuard

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor

from hsrec_geo import limits
from hsrec_geo.data.vocabulary import Vocabulary
from hsrec_geo.errors import InputError
from hsrec_geo.io.cells import LISTS, sample, to_ids
from hsrec_geo.io.names import FEATURES, every_name, recognise
from hsrec_geo.io.numbers import read_numbers
from hsrec_geo.io.report import DropReport
from hsrec_geo.io.sources import Source, is_table, read_table
from hsrec_geo.io.table import RawTable

Features: TypeAlias = Source | np.ndarray | Tensor
"""A matrix, a frame indexed by item id, or a table of items and their vectors."""

_MATRIX = "the feature matrix"


def check_features(x: Any, ids: pa.Array, name: str = 'graph["item"].x') -> Tensor:
    """Returns ``x`` as float32 on the CPU, if it has a row of finite numbers for each id."""
    if getattr(x, "ndim", None) == 2:  # Before a sparse tensor is made dense.
        limits.FEATURES.check(x.shape[1], name)
    x = _as_tensor(x, name)
    if x.dim() != 2 or len(x) != len(ids) or not x.size(1):
        raise InputError(
            f"{name} has the shape {list(x.shape)}, but {len(ids):,} items need [{len(ids)}, D]:"
            " give each item one row of numbers, or name the rows with with_features(x, items)"
        )
    if (bad := ~x.isfinite().all(1)).any():
        raise InputError(
            f"{name} has a gap, a NaN or a number too large for float32, for the items"
            f" {sample(ids.filter(bad.numpy()))}. Give an item without features a row of zeros"
        )
    return x


def read_features(
    source: Features,
    catalogue: Vocabulary,
    report: DropReport,
    *,
    ids: Iterable[Any] | None = None,
    held: Tensor | None = None,
    encoding: str | None = None,
) -> Tensor:
    """Returns a new matrix with a row for each item of the catalogue.

    Args:
        source: The features of some items, or of all.
        catalogue: The items. Rows of any others are dropped.
        report: Takes those rows.
        ids: The item of each row of a matrix. By default, the rows follow the catalogue.
        held: The features so far. Items that ``source`` lacks keep these, or else get zeros.
        encoding: That of a text file.
    """
    values: Any = source
    name, items = _MATRIX, catalogue.array if ids is None else to_ids(ids)
    if ids is None and isinstance(source, pd.DataFrame) and _is_indexed(source):
        items = _index(source, catalogue)
    elif ids is None and _is_source(source):
        table = read_table(source, "the features table", every_name(FEATURES), encoding, report)
        name, (items, values) = table.name, _columns(table)
    x = check_features(values, items, name)
    if held is not None and held.size(1) != x.size(1):
        raise InputError(
            f"{name} has {x.size(1)} numbers an item, but the features so far have"
            f" {held.size(1)}: make them in the same way, or replace all with with_features"
        )
    index = torch.from_numpy(_find(items, catalogue, name, report))
    features = x.new_zeros(len(catalogue), x.size(1)) if held is None else held.clone()
    features[index[index >= 0]] = x[index >= 0]
    return features


def features_table(x: Tensor, catalogue: Vocabulary) -> pa.Table:
    """Returns the columns ``item`` and ``vector``, which :func:`read_features` reads back."""
    vectors = pa.FixedSizeListArray.from_arrays(x.numpy().ravel(), x.size(1))
    return pa.table({"item": catalogue.array, "vector": vectors})


def _as_tensor(x: Any, name: str) -> Tensor:
    try:
        if x.is_complex() if isinstance(x, Tensor) else np.iscomplexobj(x):
            raise TypeError("they are complex")
        if isinstance(x, Tensor):
            return x.detach().to_dense().to("cpu", torch.float32)
        with np.errstate(over="ignore"):
            return torch.from_numpy(np.array(x, np.float32, order="C"))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{name} must be a dense matrix of real numbers ({error}). Embed any text first"
        ) from None


def _is_source(source: object) -> TypeGuard[Source]:
    """Tells a table, or the names of its files, from a matrix."""
    first = source[0] if isinstance(source, list | tuple) and source else source
    return isinstance(first, str) or is_table(first)


def _is_indexed(frame: pd.DataFrame) -> bool:
    """Whether a frame holds nothing but numbers, with the ids in its index."""
    item, vector = (recognise(map(str, frame.columns), usual) for usual in FEATURES.values())
    return not vector and (frame.index.name is not None or not item)


def _index(frame: pd.DataFrame, catalogue: Vocabulary) -> pa.Array:
    # Row numbers from 0, taken for ids from 1, would give each item the features of the next.
    numbered = frame.index.name is None and frame.index.equals(pd.RangeIndex(len(frame)))
    if numbered and (catalogue.indices(frame.index) < 0).any():
        raise InputError(
            "the features table is indexed by row numbers, but the items are"
            f" {sample(catalogue.array)}. Index it by item id, or give the ids as items"
        )
    return to_ids(frame.index)


def _columns(table: RawTable) -> tuple[pa.Array, np.ndarray]:
    """Returns the ids, and the numbers of the vector column or else of all other columns."""
    item, vector = (recognise(table.columns, usual) for usual in FEATURES.values())
    item = item if table.headed else table.columns[0]
    if item is None or len(table.columns) < 2:
        table.lacks("features by item", 'It needs the columns "item" and "vector".')
    if not len(table):
        raise InputError(f"{table.name} has no rows")
    if vector is not None:
        return table.written_ids(item), _vectors(table, vector)
    numbers = [read_numbers(table, column) for column in table.columns if column != item]
    return table.written_ids(item), np.column_stack(numbers)


def _vectors(table: RawTable, column: str) -> np.ndarray:
    cells = table.column(column)
    if not isinstance(cells.type, LISTS):
        problem = "is not a list of numbers: use Parquet, or one column for each number"
        table.refuse(column, np.ones(len(table), bool), problem)
    length = pc.list_value_length(cells).fill_null(0).to_numpy()
    width = np.bincount(length, weights=length > 0).argmax()
    if (length != width).any():
        table.refuse(column, length != width, f"does not have {width} numbers, as others do")
    return cells.flatten().to_numpy(zero_copy_only=False).reshape(len(table), width)


def _find(items: pa.Array, catalogue: Vocabulary, name: str, report: DropReport) -> np.ndarray:
    """Returns the number of each row's item, or -1."""
    index = catalogue.indices(items)
    known = index[index >= 0]
    if not len(known):
        raise InputError(
            f"{name} matches no item. Its items are {sample(items)},"
            f" but those of the catalogue are {sample(catalogue.array)}"
        )
    if len(repeated := np.flatnonzero(np.bincount(known) > 1)):
        raise InputError(
            f"{name} has several rows for {sample(catalogue.ids(repeated))}: keep one an item"
        )
    why = f"the item is not in the catalogue ({sample(items.filter(index < 0))})"
    report.drop(len(index) - len(known), "feature rows", why)
    return index
