"""Reads a column of times exactly, as Unix nanoseconds."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo.io.cells import TEXT, as_text, flags, is_placeholder, matches
from hsrec_geo.io.dates import ISO, NO_TIME, Reading, nanoseconds, parse_dates, parse_iso
from hsrec_geo.io.names import plain, recognise
from hsrec_geo.io.schema import Schema
from hsrec_geo.io.table import RawTable

_SECOND, DAY = 10**9, 86_400 * 10**9
UNITS = {"s": _SECOND, "ms": 10**6, "us": 10**3, "ns": 1, "days": DAY, "excel": DAY}
CLOCK = r"^\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?$"

_EXCEL_1970, _EXCEL_2100 = 25_569, 73_051
_YEAR_1990, _YEAR_2040 = 631_152_000 * _SECOND, 2_208_988_800 * _SECOND
_COMPACT_DATE = r"^(19|20)\d\d(0[1-9]|1[0-2])([0-3]\d([0-2]\d([0-5]\d(\d\d|\d{5})?)?)?)?$"
_COMPACT_FORMATS = {6: "%Y%m", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 17: "%Y%m%d%H%M%S%f"}
_GROUPED = r"^\d{1,3}([,.'\p{Zs}]\d{3}){2,}$"
# Version numbers, such as 1.2.10, would pass for dates with short years.
_WRITTEN_DATE = r"\b(19|20)\d\d(\D|$|\d{4}T)|^\d\d?[-/ ]\w+[-/ ]\d\d\b|^(\d\d\.){2}\d\d\b"

# Arrow knows the periods in a Parquet file only once pandas has shown it some.
_PERIOD = pa.array(pd.period_range("2000", periods=0, freq="D")).type.extension_name


def read_times(table: RawTable, column: str, schema: Schema) -> Reading:
    """Reads a column of times, and refuses one that is unreadable or in doubt."""
    cells = _fetch(table, column, schema)
    (time, date_format), *others = _parse(cells, column, schema)
    for other, month_first in others:
        advice = f'Settle it with date_format="{date_format}" or "{month_first}"'
        table.refuse(column, time != other, f"may have the day or the month first. {advice}")
    unread = (time == NO_TIME) & flags(cells.is_valid())
    if unread.any():
        unread &= ~is_placeholder(text := as_text(cells)) & ~matches(text, r"^0+(\.0+)?$")
    asked = None if schema.settled else schema.date_format
    if date_format in UNITS:
        _check_counts(table, column, time, unread, date_format, schema)
    elif asked and date_format != asked and not pa.types.is_temporal(cells.type):
        table.refuse(column, flags(cells.is_valid()), f'does not fit date_format="{asked}"')
    elif unread.any():
        counts = matches(text, r"^-?[\d.]+$")
        if counts.mean() > 0.5 and (unread & ~counts).any():
            table.refuse(column, unread & ~counts, "is not a number, as the other times are")
        table.refuse(column, unread, "is not a date. See date_format= and time_column=")
    # Among recent times, the very start of 1970 is how a database says "none".
    if not time.all() and len(later := time[time > 0]) and np.quantile(later, 0.1) > _YEAR_1990:
        time = np.where(time == 0, NO_TIME, time)
    return time, date_format


def peek_times(table: RawTable, column: str) -> np.ndarray:
    """Reads any column as far as it holds dates, or Unix times of our age. It refuses nothing."""
    nothing = np.full(len(table), NO_TIME)
    if pa.types.is_nested(table.column(column).type):
        return nothing
    text = as_text(_fetch(table, column, Schema()))
    if not re.search(r"\d{4}|\d\W\w+\W\d\d", "\t\t".join(text.drop_null()[:100].to_pylist())):
        return nothing
    if _split_numbers(text := _tidy(text)) is None:
        written = matches(text, _WRITTEN_DATE)
        if 2 * written.sum() < len(text) - text.null_count:
            return nothing
        text = pc.if_else(written, text, None)
    time, unit = _parse(text, column, Schema())[0]
    if unit == "excel" and "date" not in plain(column):
        return nothing
    recent = (time > _YEAR_1990) & (time < _YEAR_2040)
    return np.where(recent, time, NO_TIME) if unit in UNITS else time


def are_days(time: np.ndarray) -> bool:
    """Whether times are only dates: midnights, in one zone's summer or winter."""
    known = time[time != NO_TIME]
    hours = np.unique(known % DAY)
    return 0 < len(hours) <= 2 and not (hours % (DAY // 96)).any()


def _fetch(table: RawTable, column: str, schema: Schema) -> pa.Array:
    """Returns a column as times, whole numbers or text. A period of pandas is its start."""
    cells = table.column(column)
    if getattr(cells.type, "extension_name", None) == _PERIOD:
        return pa.array(pa.chunked_array([cells]).to_pandas().dt.start_time)
    typed = pa.types.is_temporal(cells.type) and not pa.types.is_time(cells.type)
    if typed or (pa.types.is_integer(cells.type) and plain(column) != "day"):
        return cells
    return _whole_dates(table, column, table.to_text(column, cells), schema)


def _parse(cells: pa.Array, column: str, schema: Schema) -> list[Reading]:
    """Reads what it can. A second reading has the month first, where both fit."""
    if pa.types.is_duration(cells.type):
        cells = cells.cast(pa.duration("ns")).cast(pa.int64()).cast(pa.timestamp("ns"))
    if pa.types.is_temporal(cells.type):
        with suppress(pa.ArrowInvalid):
            return [(nanoseconds(cells), None)]
        cells = as_text(cells)
    if (numbers := _split_numbers(cells)) is None:
        if schema.date_format in (None, ISO) and (time := parse_iso(as_text(cells))) is not None:
            return [(time, ISO)]
        numbers = _split_numbers(cells := _tidy(as_text(cells)))
    present = flags(cells.is_valid())
    if not present.any():
        return [(np.full(len(cells), NO_TIME), schema.date_format)]
    if numbers is None or (not schema.settled and schema.date_format not in (None, *UNITS)):
        return parse_dates(as_text(cells), schema.date_format)
    whole, fraction = numbers
    if (dated := whole != 0).any() and _are_dates(whole[dated], schema):
        compact = _COMPACT_FORMATS.get(len(str(whole[dated.argmax()])))
        return parse_dates(as_text(pa.array(whole, mask=~dated)), compact)

    unit = _choose_unit(whole[present], "date" in plain(column) or fraction is not None, schema)
    whole = whole - _EXCEL_1970 if unit == "excel" else whole
    time = whole * UNITS[unit]
    if fraction is not None:
        # A spreadsheet's fraction of a day is exact only to about a second.
        tick = _SECOND if UNITS[unit] == DAY else 1
        time += np.rint(fraction * (UNITS[unit] // tick)).astype(np.int64) * tick
    limit = (2**63 - 1) // UNITS[unit]
    time[~present | (whole >= limit) | (whole <= -limit)] = NO_TIME
    return [(time, unit)]


def unit_of(counts: np.ndarray) -> str:
    """Returns the coarsest unit of Unix time in which all the counts fall before the year 2262."""
    largest = max(int(counts.max(initial=0)), -int(counts.min(initial=0)))
    return next((unit for unit in ("s", "ms", "us") if largest * UNITS[unit] < 2**63), "ns")


def _whole_dates(table: RawTable, column: str, text: pa.Array, schema: Schema) -> pa.Array:
    """Joins a date with its clock time, or a day with its year and month, from other columns."""
    if plain(column) == "day" and schema.date_format not in UNITS:
        year, month = (recognise(table.columns, (name,)) for name in ("year", "month"))
        if year and month and matches(text.drop_null(), r"^\d\d?$").all():
            parts = (pc.utf8_lpad(part, 2, "0") for part in (table.text(month), text))
            return pc.binary_join_element_wise(table.text(year), *parts, pa.scalar("-", TEXT))
    if half := re.fullmatch("(.*?)(date|time)", plain(column)):
        date, clock = (recognise(table.columns, (half[1] + word,)) for word in ("date", "time"))
        if date and clock and matches((hours := table.text(clock)).drop_null()[:100], CLOCK).any():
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
        return False
    digits = len(str(counts[0]))
    # Where the first table counted, so does a later one, unless that would be absurd.
    if digits not in (8, 14) and (digits not in _COMPACT_FORMATS or schema.date_format in UNITS):
        return False
    if not re.match(_COMPACT_DATE, str(counts[0])) or len(str(counts.max())) != digits:
        return False
    return bool(matches(as_text(pa.array(counts).unique()), _COMPACT_DATE).all())


def _choose_unit(counts: np.ndarray, may_be_days: bool, schema: Schema) -> str:
    unit = unit_of(counts)
    if schema.date_format in UNITS:
        # A later table may count in another unit, which shows where it gives recent dates.
        evident = schema.settled and int(counts.min()) * UNITS[unit] > _YEAR_1990
        return unit if evident else schema.date_format
    if may_be_days and counts.min() >= _EXCEL_1970 and counts.max() < _EXCEL_2100:
        return "excel"
    return unit


def _check_counts(
    table: RawTable, column: str, time: np.ndarray, unread: np.ndarray, unit: str, schema: Schema
) -> None:
    """Refuses numbers that would give false times in this unit."""
    if unread.any():
        table.refuse(column, unread, f'is out of range for date_format="{unit}"')
    present = time != NO_TIME
    some = time[present][:: len(time) // 1000 + 1] // UNITS[unit]
    if schema.date_format:
        early = (time > 0) & (time < _YEAR_1990 // 10)
        if schema.date_format not in UNITS and early.any():
            table.refuse(
                column, early, "is not a date, as the earlier times were. See date_format="
            )
    elif unit in ("ms", "us", "ns"):  # Seconds among these would all sort first, into 1970.
        typical = max(float(np.median(some)), 1)
        ratio = time / (typical * UNITS[unit])
        odd = (time > _YEAR_1990 // _SECOND * UNITS[unit]) & ((ratio < 1 / 300) | (ratio > 300))
        if odd.any():
            table.refuse(column, odd, f"has another unit than most times, such as {typical:.0f}")
    elif unit == "s" and some.min() >= 10_000 and some.max() < 10**8:  # As 31012024 and 240131 are.
        year = some % 10_000
        if "date" in plain(column) or ((some > 10**6) & (year > 1990) & (year < 2040)).all():
            advice = (
                'Give its date_format=, such as "%d%m%Y", or date_format="s" if it counts seconds'
            )
            table.refuse(column, present, f"may be a date without separators. {advice}")
