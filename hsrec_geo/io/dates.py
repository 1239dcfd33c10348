"""Parses written dates without ever guessing between day and month."""

import re
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from hsrec_geo.errors import InputError
from hsrec_geo.io.cells import codes

NO_TIME = np.iinfo(np.int64).min
ISO = "ISO8601"

Reading = tuple[np.ndarray, str | None]
"""Unix nanoseconds, with ``NO_TIME`` for what is no time, and their main format or unit."""

_FIRST, _LAST = pd.Timestamp.min.tz_localize("UTC"), pd.Timestamp.max.tz_localize("UTC")
_MOST_LAYOUTS = 50
_DAY_AND_MONTH = re.compile(r"%[dm]([/. -])%[dm](?=\1%[Yy])")
_SHORT_YEAR = re.compile(r"^(\d{1,2}([/. -])\w+\2)(\d\d)\b")
_HALF_DAY = re.compile(r"(?<=\d)( ?)[ap]m\b", re.IGNORECASE)


def nanoseconds(cells: pa.Array, zone: str | None = None) -> np.ndarray:
    """Returns dates, timestamps or ISO text as Unix nanoseconds, with ``NO_TIME`` for nulls."""
    counts = cells.cast(pa.timestamp("ns", zone)).cast(pa.int64())
    return (counts.fill_null(NO_TIME) if counts.null_count else counts).to_numpy()


def parse_iso(text: pa.Array) -> np.ndarray | None:
    """Returns Unix nanoseconds if every cell is plain ISO 8601, which Arrow reads fast."""
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            # By way of microseconds: pyarrow 17 wraps a far date around if it parses nanoseconds.
            text[:100].cast(pa.timestamp("us", zone))  # A cast that fails still tries every cell.
            return nanoseconds(text.cast(pa.timestamp("us", zone)), zone)
    return None


def parse_dates(text: pa.Array, preferred: str | None) -> list[Reading]:
    """Returns the best reading, or those with the day and with the month first if both fit all.

    Cells may differ in layout, but all have the day first or all the month. Times without a zone
    count as UTC.

    Args:
        text: The cells.
        preferred: A format to try first, which also settles whether the day comes first.
    """
    preferred = preferred if preferred and "%" in preferred else None
    if not preferred and (iso := parse_iso(text)) is not None:
        return [(iso, ISO)]

    encoded = text.dictionary_encode()
    cells = pc.replace_substring_regex(encoded.dictionary, r"[\s\p{Zs}]+", " ")
    if not preferred:
        cells = pc.replace_substring_regex(cells, " (UTC|GMT)$", "")
    layouts, readings = _layouts(cells), []
    for day_first in _possible_orders(layouts, preferred):
        order = r"%d\1%m" if day_first else r"%m\1%d"
        formats = [preferred, ISO, *(_DAY_AND_MONTH.sub(order, layout) for layout in layouts)]
        readings.append(_parse(cells.to_pandas(), list(dict.fromkeys(filter(None, formats)))))
    first, last = readings[0][0], readings[-1][0]
    if NO_TIME in first or NO_TIME in last or (first == last).all():
        readings = [min(readings, key=lambda reading: (reading[0] == NO_TIME).sum())]
    return [(np.append(time, NO_TIME)[codes(encoded)], main) for time, main in readings]


def _layouts(cells: pa.Array) -> list[str]:
    """Guesses a format from one cell of each shape."""
    shapes = pc.replace_substring_regex(pc.replace_substring_regex(cells, r"\d+", "9"), r"\pL", "a")
    examples = cells.take(pc.index_in(shapes.unique()[:_MOST_LAYOUTS], shapes))
    layouts = dict.fromkeys(map(_guess, examples.to_pylist()))
    return [layout for layout in layouts if layout and "%d" in layout]


def _guess(cell: str) -> str | None:
    # pandas recognises neither two-digit years nor all twelve-hour clocks, so they are put back.
    simple, short_year = _SHORT_YEAR.subn(r"\g<1>20\3", cell)
    half_day = _HALF_DAY.search(simple)
    with warnings.catch_warnings(action="ignore"):
        layout = guess_datetime_format(_HALF_DAY.sub("", simple))
    if layout and short_year:
        layout = layout.replace("%Y", "%y")
    if layout and half_day:
        layout = re.sub(r"%H(\S*)", rf"%I\1{half_day[1]}%p", layout)
    return layout


def _possible_orders(layouts: list[str], preferred: str | None) -> list[bool]:
    """Returns the values of "the day comes first" that are worth trying."""
    if preferred and (order := _DAY_AND_MONTH.search(preferred)):
        return [order[0].startswith("%d")]
    marks = {order[1] for layout in layouts if (order := _DAY_AND_MONTH.search(layout))}
    return [True] if marks <= {"."} else [True, False]  # No country writes month.day.year.


def _parse(cells: pd.Series, formats: list[str]) -> Reading:
    """Reads each cell by the first format that fits it. Also returns the first that fitted any."""
    time, main = np.full(len(cells), NO_TIME), None
    for layout in formats:
        todo = np.flatnonzero(time == NO_TIME)
        try:
            dates = pd.to_datetime(cells.iloc[todo], format=layout, utc=True, errors="coerce")
        except (ValueError, re.error) as error:
            raise InputError(f'date_format="{layout}" is no date format: {error}') from None
        # pandas reads "now" and "today" under any format.
        read = (dates.between(_FIRST, _LAST) & ~cells.iloc[todo].isin(["now", "today"])).to_numpy()
        time[todo[read]] = dates[read].dt.as_unit("ns").astype("int64")
        main = main or (layout if read.any() else None)
    return time, main
