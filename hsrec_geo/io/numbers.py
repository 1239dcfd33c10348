"""Reads numbers as people and spreadsheets write them."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo.io.cells import by_value, flags, is_placeholder, matches
from hsrec_geo.io.table import RawTable

SENTIMENTS = {"positive": 1, "neutral": 0, "negative": -1}

_MINUS = r"[-\x{2212}\x{2013}]"
_NUMBER = (
    rf"^(?P<open>\(|{_MINUS}|\+)?\s*(?P<prefix>\p{{Sc}}?|USD|EUR|GBP|CHF)\s*(?P<minus>{_MINUS})?"
    r"(?P<digits>[.,]?\d(?:[\d.,]|[ ']\d{3})*(?:[eE][-+]?\d+)?)"
    rf"\s*(?P<unit>[\p{{L}}\p{{Sc}}%]{{0,7}})\s*(?P<close>\)|{_MINUS})?$"
)
_DECIMAL_COMMA = r",(\d{1,2}|\d{4,})$|\.\d{3}[.,]|^0,|\d{4},"
_POINT_NUMBER = r"^(\d*|\d{1,3}(,\d{2,3})*,\d{3})(\.\d*)?(e[-+]?\d+)?$"
_COMMA_NUMBER = r"^(\d*|\d{1,3}(\.\d{3})+)(,\d*)?(e[-+]?\d+)?$"


def read_numbers(
    table: RawTable,
    column: str,
    parse: Callable[[pa.Array], np.ndarray] | None = None,
    *,
    strict: bool = True,
) -> np.ndarray:
    """Returns a column as floats, with NaN for gaps and, unless ``strict``, for other text.

    Text is read by ``parse``, or else by :func:`parse_numbers`.
    """
    cells = table.column(column)
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return cells.to_numpy(zero_copy_only=False).astype(np.float64)
    text = table.text(column)
    numbers = (parse or parse_numbers)(text)
    unread = np.isnan(numbers) & flags(text.is_valid())
    if strict and unread.any() and (bad := unread & ~is_placeholder(text)).any():
        table.refuse(column, bad, "is not a number")
    return numbers


def parse_numbers(text: pa.Array) -> np.ndarray:
    """Reads ``1,234.5``, ``1.234,5``, ``$12``, ``3 kg``, ``(2)`` and ``2-``. The rest is NaN.

    The whole column decides whether a comma is the decimal mark. A cell whose unit is not the
    column's commonest cannot be compared with the others, and is NaN too.
    """
    with suppress(pa.ArrowInvalid):
        numbers = text.cast(pa.float64()).to_numpy(zero_copy_only=False)
        return np.where(np.isfinite(numbers), numbers, np.nan)
    return by_value(text, _parse_distinct, np.nan)


def parse_ratings(text: pa.Array) -> np.ndarray:
    """Reads numbers, and the labels of ``SENTIMENTS`` in any case. The rest is NaN."""
    ratings = parse_numbers(text)
    if np.isnan(ratings).sum() == text.null_count:
        return ratings
    labelled = [matches(text, f"^{label}$") for label in SENTIMENTS]
    return np.select(labelled, list(SENTIMENTS.values()), ratings)


def _parse_distinct(text: pa.Array) -> np.ndarray:
    parts = pc.extract_regex(pc.utf8_normalize(text, "NFKC"), _NUMBER)
    part = {field.name: pc.struct_field(parts, field.name) for field in parts.type}
    digits = pc.replace_substring_regex(part["digits"], "[ ']", "")
    comma = matches(digits, _DECIMAL_COMMA).sum() > matches(digits, r"\.(\d{1,2}|\d{4,})$").sum()
    valid = matches(digits, _COMMA_NUMBER if comma else _POINT_NUMBER)

    unit = pc.utf8_rtrim(pc.utf8_lower(part["unit"]), "s").fill_null("").to_pandas()
    if (unit != "").any():
        valid &= unit.isin(["", unit[unit != ""].mode()[0]]).to_numpy()
    digits = pc.replace_substring(digits, "." if comma else ",", "")
    digits = pc.if_else(valid, pc.replace_substring(digits, ",", "."), None)
    numbers = digits.cast(pa.float64()).to_numpy(zero_copy_only=False)
    negative = np.any([matches(part[name], r"[^+]") for name in ("open", "minus", "close")], axis=0)
    return np.where(negative, -numbers, numbers)
