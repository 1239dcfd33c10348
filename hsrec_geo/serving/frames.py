"""Small DataFrames, for which pandas would take longer to guess types than we to score."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

_TEXT: Any = pd.Series([""]).dtype


def table(columns: dict[str, np.ndarray]) -> pd.DataFrame:
    """`pd.DataFrame(columns)`, where each column of objects holds text."""
    typed = (pd.array(x, _TEXT) if x.dtype == object else x for x in columns.values())
    frame = pd.DataFrame(dict(enumerate(typed)), copy=False)
    frame.columns = _header(*columns).view()
    return frame


@cache
def _header(*names: str) -> pd.Index:
    return pd.Index(names)
