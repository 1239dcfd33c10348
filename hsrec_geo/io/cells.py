"""Columns of cells, as Arrow arrays."""

import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

TEXT = pa.large_string()

_PLACEHOLDER = (
    r"^[(\[<]?(n/?a|n\.a\.|#n/a|\\n|nan|nat|null|nil|none|unknown|undefined|unspecified|missing"
    r"|tbd|empty|blank|not (set|available|applicable|specified|listed|known)|no \w+ listed"
    r"|#(value|ref|div/0)!|#name\?|[-\x{2013}\x{2014}?._]*)[)\]>]?$"
)
_PADDING = pc.TrimOptions(" \t\r\n\0\xa0\u200b\u3000\ufeff")
_NOTHING = pa.scalar(None, TEXT)
_EMPTY = pa.scalar("", TEXT)


def to_arrow(values: Iterable[Any]) -> pa.Array:
    """Returns a list, array or series as one plain Arrow array, as text if its types are mixed."""
    if isinstance(values, str):
        values = [values]
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        cells = values if isinstance(values, pd.Series | np.ndarray) else list(values)
        try:
            values = pa.array(cells, from_pandas=True)
        except (pa.ArrowException, OverflowError):
            values = pa.array(pd.Series(cells, dtype=object).map(str, na_action="ignore"), TEXT)
    array: Any = values
    if isinstance(array, pa.ChunkedArray):
        # Short offsets would overflow at 2 GB of text.
        array = (array.cast(TEXT) if array.type == pa.string() else array).combine_chunks()
    return array.dictionary_decode() if pa.types.is_dictionary(array.type) else array


def as_text(cells: pa.Array) -> pa.Array:
    """Returns cells as text. Whole numbers that a gap turned into floats read as integers again."""
    if cells.type == TEXT:
        return cells
    if pa.types.is_floating(cells.type):
        numbers = cells.cast(pa.float64())
        whole = pc.and_(pc.equal(pc.floor(numbers), numbers), pc.less(pc.abs(numbers), 2.0**63))
        integers = pc.if_else(whole, numbers, 0.0).cast(pa.int64())
        return pc.if_else(whole, integers.cast(TEXT), cells.cast(TEXT))
    return cells.cast(TEXT)


def trim(text: pa.Array) -> pa.Array:
    """Strips the spaces around each cell, and makes empty cells null."""
    text = pc.utf8_trim(text, options=_PADDING)
    empty = pc.equal(text, _EMPTY)
    return pc.if_else(empty, _NOTHING, text) if empty.true_count else text


def composed(text: pa.Array) -> pa.Array:
    """Spells every accented letter as one character. Arrow's own NFC, up to 24, takes it apart."""
    foreign = pc.invert(pc.string_is_ascii(text)).fill_null(False)
    cells = [unicodedata.normalize("NFC", cell) for cell in text.filter(foreign).to_pylist()]
    return pc.replace_with_mask(text, foreign, pa.array(cells, TEXT))


def flags(mask: pa.Array) -> np.ndarray:
    """Returns an Arrow mask for NumPy, with nulls false."""
    return (mask.fill_null(False) if mask.null_count else mask).to_numpy(zero_copy_only=False)


def matches(text: pa.Array, pattern: str) -> np.ndarray:
    """Marks the cells in which a regular expression is found, whatever their case."""
    return flags(pc.match_substring_regex(text, pattern, ignore_case=True))


def is_placeholder(text: pa.Array) -> np.ndarray:
    """Marks cells such as ``N/A`` and ``(no genres listed)``, which only say that a value lacks."""
    return matches(text, _PLACEHOLDER)


def map_distinct(text: pa.Array, function: Callable[[str], str]) -> pa.Array:
    """Applies a function to each cell, calling it once for each distinct value."""
    encoded = text.dictionary_encode()
    values = pa.array(map(function, encoded.dictionary.to_pylist()), TEXT)
    return values.take(encoded.indices)


def sample(values: Iterable[Any], count: int = 5) -> str:
    """Quotes the first few distinct values, for a message."""
    distinct = to_arrow(values).unique().drop_null()
    quoted = ", ".join(f'"{str(value)[:60]}"' for value in distinct[:count].to_pylist())
    return f"{quoted} and {len(distinct) - count:,} more" if len(distinct) > count else quoted
