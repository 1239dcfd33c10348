"""Reads a column of times exactly, as Unix nanoseconds."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo.io.cells import TEXT, as_text, flags, is_placeholder, matches
from hsrec_geo.io.dates import NO_TIME, AmbiguousDatesError, nanoseconds, parse_dates
from hsrec_geo.io.names import plain, recognise
from hsrec_geo.io.schema import Schema
from hsrec_geo.io.table import Table

_SECOND, _DAY = 10**9, 86_400 * 10**9
UNITS = {"s": _SECOND, "ms": 10**6, "us": 10**3, "ns": 1, "days": _DAY, "excel": _DAY}

_EXCEL_1970, _EXCEL_2100 = 25_569, 73_051
_YEAR_1990 = 631_152_000 * _SECOND
_COMPACT_DATE = r"^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d(\d{6})?$"
_GROUPED = r"^\d{1,3}([,.'\p{Zs}]\d{3}){2,}$"
_CLOCK = r"^\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?$"


def read_times(table: Table, column: str, schema: Schema) -> tuple[np.ndarray, str | None]:
    """Returns a column as Unix nanoseconds, ``NO_TIME`` for its gaps, and its format or unit."""
    cells = table.column(column)
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        with suppress(pa.ArrowInvalid):
            return nanoseconds(cells), None
    if not pa.types.is_integer(cells.type):
        cells = _with_clock(table, column, table.to_text(column, cells))
    numbers = _split_numbers(cells)
    if numbers is None:
        cells = _tidy(as_text(cells))
        numbers = _split_numbers(cells)
    present = flags(cells.is_valid())
    if not present.any():
        return np.full(len(cells), NO_TIME), None
    if numbers is not None and not _are_dates(numbers[0][present], schema):
        return _read_counts(table, column, *numbers, present, schema)
    return _read_dates(table, column, as_text(cells), schema)


def unit_of(counts: np.ndarray) -> str:
    """Returns the coarsest unit of Unix time in which all the counts fall before the year 2262."""
    largest = max(int(counts.max(initial=0)), -int(counts.min(initial=0)))
    return next((unit for unit in ("s", "ms", "us") if largest * UNITS[unit] < 2**63), "ns")


def _with_clock(table: Table, column: str, text: pa.Array) -> pa.Array:
    """Joins a column's text with its other half, if date and clock time have a column each."""
    if half := re.fullmatch("(.*?)(date|time)", plain(column)):
        date, clock = (recognise(table.columns, (half[1] + word,)) for word in ("date", "time"))
        if date and clock and matches(hours := table.text(clock), _CLOCK).any():
            days = table.text(date)
            return pc.coalesce(pc.binary_join_element_wise(days, hours, pa.scalar(" ", TEXT)), days)
    return text


def _tidy(text: pa.Array) -> pa.Array:
    """Empties the placeholders, and takes a spreadsheet's thousands marks out of counts."""
    if matches(text[:100], _GROUPED).any():
        text = pc.if_else(
            matches(text, _GROUPED), pc.replace_substring_regex(text, r"\D", ""), text
        )
    gaps = is_placeholder(text)
    return pc.if_else(gaps, None, text) if gaps.any() else text


def _split_numbers(cells: pa.Array) -> tuple[np.ndarray, np.ndarray | None] | None:
    """Returns whole parts and fractions, as one float cannot hold both; or nothing, for dates."""
    # A cast that fails is slow, as it tries every cell.
    if len(cells) and re.search(r"\d[-/:]", str(cells[0])):
        return None
    filled = cells.fill_null(pa.scalar(0).cast(cells.type)) if cells.null_count else cells
    with suppress(pa.ArrowInvalid):
        return filled.cast(pa.int64()).to_numpy(), None
    with suppress(pa.ArrowInvalid):
        exact = filled.cast(pa.decimal256(50, 30))
        whole = pc.round(exact, 0, "down")
        fraction = pc.subtract(exact, whole).cast(pa.float64())
        return whole.cast(pa.int64()).to_numpy(), fraction.to_numpy()
    return None


def _are_dates(counts: np.ndarray, schema: Schema) -> bool:
    """Tells numbers such as 20240131 from counts of seconds."""
    if schema.date_format and not schema.settled:
        return schema.date_format not in UNITS
    if len(str(counts[0])) not in (8, 14):
        return False
    return bool(matches(as_text(pa.array(counts)), _COMPACT_DATE).all())


def _read_counts(
    table: Table,
    column: str,
    whole: np.ndarray,
    fraction: np.ndarray | None,
    present: np.ndarray,
    schema: Schema,
) -> tuple[np.ndarray, str]:
    unit = _choose_unit(whole[present], "date" in plain(column) or fraction is not None, schema)
    if unit == "excel":
        whole = whole - _EXCEL_1970
    limit = (2**63 - 1) // UNITS[unit] - 1
    if (too_large := np.abs(whole) > limit).any():
        table.refuse(column, too_large, f"is out of range for --date-format {unit}")
    time = whole * UNITS[unit]
    if unit in ("ms", "us", "ns") and not schema.date_format:
        _check_one_unit(table, column, whole, present)
    if fraction is not None:
        # A spreadsheet's fraction of a day is exact only to about a second.
        tick = _SECOND if UNITS[unit] == _DAY else 1
        time += np.rint(fraction * (UNITS[unit] // tick)).astype(np.int64) * tick
    time[~present] = NO_TIME
    return time, unit


def _choose_unit(counts: np.ndarray, may_be_days: bool, schema: Schema) -> str:
    unit = unit_of(counts)
    if schema.date_format in UNITS:
        # A later table may count in another unit, which shows where it gives recent dates.
        evident = schema.settled and int(counts.min()) * UNITS[unit] > _YEAR_1990
        return unit if evident else schema.date_format
    if may_be_days and counts.min() >= _EXCEL_1970 and counts.max() < _EXCEL_2100:
        return "excel"
    return unit


def _check_one_unit(table: Table, column: str, counts: np.ndarray, present: np.ndarray) -> None:
    """Refuses seconds among milliseconds, which would all sort first, into January 1970."""
    typical = float(np.median(counts[present][:: max(len(counts) // 1000, 1)]))
    ratio = np.abs(counts) / max(typical, 1)
    odd = present & (counts > _YEAR_1990 // _SECOND) & ((ratio < 1 / 300) | (ratio > 300))
    if odd.any():
        table.refuse(column, odd, f"has another unit than most times, such as {typical:.0f}")


def _read_dates(
    table: Table, column: str, text: pa.Array, schema: Schema
) -> tuple[np.ndarray, str | None]:
    asked = None if schema.settled else schema.date_format
    try:
        time, date_format = parse_dates(text, schema.date_format)
    except AmbiguousDatesError as doubt:
        table.refuse(
            column,
            doubt.differ,
            f'may have the day or the month first. Settle it with --date-format "{doubt.day_first}"'
            f' or "{doubt.month_first}"',
        )
    bad = (time == NO_TIME) & flags(text.is_valid())
    if asked and date_format != asked:
        table.refuse(column, flags(text.is_valid()), f'does not fit --date-format "{asked}"')
    if bad.any():
        counts = matches(text, r"^-?[\d.]+$")
        if counts.mean() > 0.5 and (bad & ~counts).any():
            table.refuse(column, bad & ~counts, "is not a number, as the other times are")
        table.refuse(column, bad, "is not a date. See --date-format and --time-column")
    return time, date_format
