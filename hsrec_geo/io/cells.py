"""Columns of cells, as Arrow arrays."""

import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo.errors import InputError

TEXT = pa.large_string()
LISTS = pa.ListType, pa.LargeListType, pa.FixedSizeListType
YES, NO = r"^(true|t|yes|y|1|1\.0|x|ja|oui|sí)$", r"^(false|f|no|n|0|0\.0|nein|non)$"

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
    array: Any = values if isinstance(values, pa.Array | pa.ChunkedArray) else _convert(values)
    if array.type != (kind := without_views(array.type)):
        array = array.cast(kind)
    if isinstance(array, pa.ChunkedArray):
        if pa.types.is_dictionary(kind):  # Each chunk may have a dictionary of its own.
            array = pa.chunked_array(map(to_arrow, array.chunks), kind.value_type)
        # Short offsets would overflow at 2 GB of text.
        array = array.cast(TEXT) if array.type == pa.string() else array
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    return array.dictionary_decode() if pa.types.is_dictionary(array.type) else array


def to_ids(values: Any) -> pa.Array:
    """Spells one id, or any collection of ids, as text. A gap stays null, and text as it is.

    Example:
        >>> to_ids([7, 7.0, Decimal("7.00"), b"7", "7.0"]).to_pylist()
        ['7', '7', '7', '7', '7.0']

    Raises:
        InputError: If an entry is itself a collection, or a float that has been rounded.
    """
    if isinstance(values, pa.LargeStringArray):
        return values
    if isinstance(values, list) and all(type(value) is str for value in values):
        return pa.array(values, TEXT)  # A request's few ids are not worth Arrow's inference.
    alone = isinstance(values, str | bytes | bytearray) or getattr(values, "ndim", 1) == 0
    cells = to_arrow([values] if alone or not isinstance(values, Iterable) else values)
    if pa.types.is_nested(cells.type):
        raise InputError("a list of ids holds an entry that is itself a list")
    if (rounded := is_rounded(cells)).any():
        raise InputError(
            f"the id {sample(cells.filter(rounded), 1)} is a float too large to be exact:"
            " give ids as text or integers"
        )
    if pa.types.is_decimal(cells.type) and cells.type.scale:
        whole = cells.cast(pa.decimal256(cells.type.precision, 0), safe=False)
        is_whole = pc.equal(whole.cast(cells.type), cells)
        return pc.if_else(is_whole, whole.cast(TEXT), cells.cast(TEXT))
    return as_text(cells)


def is_rounded(cells: pa.Array) -> np.ndarray:
    """Marks the floats that are too large to tell neighbouring integers apart."""
    if not pa.types.is_floating(cells.type):
        return np.zeros(len(cells), bool)
    return np.spacing(np.abs(cells.to_numpy(zero_copy_only=False))) > 1


def as_text(cells: pa.Array) -> pa.Array:
    """Returns cells as text. Whole numbers that a gap turned into floats read as integers again."""
    if cells.type == TEXT:
        return cells
    if isinstance(cells, pa.ExtensionArray):
        return as_text(cells.storage)
    if pa.types.is_floating(cells.type):
        numbers = cells.cast(pa.float64())
        whole = pc.and_(pc.equal(pc.floor(numbers), numbers), pc.less(pc.abs(numbers), 2.0**63))
        integers = pc.if_else(whole, numbers, 0.0).cast(pa.int64())
        return pc.if_else(whole, integers.cast(TEXT), cells.cast(TEXT))
    if cells.type in (pa.binary(), pa.large_binary()) or pa.types.is_fixed_size_binary(cells.type):
        return map_distinct(cells, _spell_bytes)
    return cells.cast(TEXT)


def without_views(kind: pa.DataType) -> pa.DataType:
    """Returns the type with plain text and bytes for Arrow's views, which few kernels take."""
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, without_views(kind.value_type), kind.ordered)
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(without_views(field.type)) for field in kind])
    if isinstance(kind, LISTS) and (inner := without_views(kind.value_type)) != kind.value_type:
        return pa.large_list(inner)
    if pa.types.is_string_view(kind):
        return TEXT
    return pa.large_binary() if pa.types.is_binary_view(kind) else kind


def trim(text: pa.Array) -> pa.Array:
    """Strips the spaces around each cell, and makes empty cells null."""
    trimmed = pc.utf8_trim(text, options=_PADDING)
    text = text if trimmed.equals(text) else trimmed  # A copy may take gigabytes.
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


def map_distinct(text: pa.Array, function: Callable[[Any], str]) -> pa.Array:
    """Applies a function to each cell, calling it once for each distinct value."""
    encoded = text.dictionary_encode()
    values = pa.array(map(function, encoded.dictionary.to_pylist()), TEXT)
    return values.take(encoded.indices)


def by_value(text: pa.Array, read: Callable[[pa.Array], np.ndarray], gap: float) -> np.ndarray:
    """Reads each distinct value once, and returns the result for each cell: `gap` for a null."""
    encoded = text.dictionary_encode()
    return np.append(read(encoded.dictionary), gap)[codes(encoded)]


def codes(cells: pa.Array) -> np.ndarray:
    """Numbers cells by their first appearance, with -1 for nulls."""
    indices = cells.dictionary_encode().indices
    return (indices.cast(pa.int32()).fill_null(-1) if indices.null_count else indices).to_numpy()


def respelled(cells: pa.DictionaryArray, values: pa.Array) -> pa.DictionaryArray:
    """The cells with `values` for their dictionary. Equal ones become one, and nulls leave it."""
    new = values.dictionary_encode()
    return pa.DictionaryArray.from_arrays(new.indices.take(cells.indices), new.dictionary)


def distinct(ids: Any) -> pa.Array:
    """The distinct ids as text, without null. Of a dictionary, only those that are in use count."""
    if isinstance(ids, pa.DictionaryArray):
        used = np.zeros(len(ids.dictionary), bool)
        used[ids.indices.drop_null().to_numpy()] = True
        ids = ids.dictionary.filter(used)
    return to_ids(ids).unique().drop_null()


def filter_chunks(cells: pa.ChunkedArray, keep: np.ndarray) -> pa.ChunkedArray:
    """The cells under a mask. A chunk that loses none is not copied."""
    masks = np.split(keep, np.cumsum([len(chunk) for chunk in cells.chunks]))
    kept = (c if own.all() else c.filter(own) for c, own in zip(cells.chunks, masks, strict=False))
    return pa.chunked_array(kept, cells.type)


def without(text: pa.Array, values: list[str]) -> pa.Array:
    """Empties the cells that hold one of the values."""
    if values and isinstance(text, pa.DictionaryArray):
        return respelled(text, without(text.dictionary, values))
    return pc.if_else(pc.is_in(text, pa.array(values, TEXT)), None, text) if values else text


def sample(values: Iterable[Any], count: int = 5) -> str:
    """Quotes the first few distinct values, for a message."""
    distinct = as_text(to_arrow(values)).unique().drop_null()
    quoted = ", ".join(f'"{value[:60]}"' for value in distinct[:count].to_pylist())
    return f"{quoted} and {len(distinct) - count:,} more" if len(distinct) > count else quoted


def _convert(values: Any) -> pa.Array | pa.ChunkedArray:
    if not isinstance(values, pd.Series | np.ndarray):
        values = values.tolist() if hasattr(values, "tolist") else list(values)
    # Arrow raises errors of all these kinds about values that it has no one type for.
    unfit = pa.ArrowException, OverflowError, TypeError, ValueError
    with suppress(*unfit):
        return pa.array(values, from_pandas=True)
    spelled = list(map(_spell, values))
    with suppress(*unfit):
        return pa.array(spelled)
    return pa.array([cell if cell is None else str(cell) for cell in spelled], TEXT)


def _spell(value: Any) -> Any:
    """Writes a value as a column of its own type would, and likewise each one in a list."""
    if isinstance(value, str):
        return value
    if isinstance(value, pa.Scalar):
        value = value.as_py()
    elif hasattr(value, "tolist") and not isinstance(value, np.datetime64):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _spell(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple | set):
        return list(map(_spell, value))
    if pd.isna(value):
        return None
    if isinstance(value, float | Decimal) and -(2**53) < value < 2**53 and value == int(value):
        return str(int(value))
    return _spell_bytes(bytes(value)) if isinstance(value, bytes | bytearray) else str(value)


def _spell_bytes(value: bytes) -> str:
    """Bytes are text if they can be printed. Of the others, sixteen are a UUID."""
    if (text := value.decode(errors="surrogateescape")).isprintable():
        return text
    return str(UUID(bytes=value)) if len(value) == 16 else value.hex()
