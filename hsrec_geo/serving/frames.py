"""Small DataFrames, for which pandas would take longer to guess types than we to score."""

from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

_TEXT: Any = pd.Series([""]).dtype
_BLOCKS = int(pd.__version__.partition(".")[0]) >= 3 and getattr(_TEXT, "storage", "") == "pyarrow"


def table(columns: dict[str, np.ndarray]) -> pd.DataFrame:
    """`pd.DataFrame(columns)`, where each column of objects holds text. It copies no number."""
    if not _BLOCKS:
        return pd.DataFrame(columns)
    build, header = _layout(*columns)
    blocks = [(_block(x), np.array([place])) for place, x in enumerate(columns.values())]
    return build(blocks, pd.RangeIndex(blocks[0][0].shape[-1]), header.view())


def _block(cells: np.ndarray) -> Any:
    if cells.dtype != object:
        return cells[None]
    text: Any = pd.arrays.ArrowStringArray
    return text(pa.array(cells, pa.large_string()), dtype=_TEXT)


@cache
def _layout(*names: str) -> tuple[Any, pd.Index]:
    return import_module("pandas.api.internals").create_dataframe_from_blocks, pd.Index(names)
