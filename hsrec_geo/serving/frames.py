"""Small DataFrames, for which pandas would take longer to guess types than we to score."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

_TEXT: Any = pd.Series([""]).dtype
_IN_ARROW = getattr(_TEXT, "storage", None) == "pyarrow"


def table(columns: dict[str, np.ndarray]) -> pd.DataFrame:
    """`pd.DataFrame(columns)`, where each column of objects holds text."""
    typed = [_text(x) if _IN_ARROW and x.dtype == object else x for x in columns.values()]
    frame = pd.DataFrame(dict(enumerate(typed)), pd.RangeIndex(len(typed[0])), copy=False)
    frame.columns = _header(*columns).view()
    return frame


def _text(cells: np.ndarray) -> Any:
    kind: Any = pd.arrays.ArrowStringArray
    return kind(pa.array(cells, pa.large_string()), dtype=_TEXT)


@cache
def _header(*names: str) -> pd.Index:
    return pd.Index(names)
