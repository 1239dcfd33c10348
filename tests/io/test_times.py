from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from hsrec_geo import InputError
from hsrec_geo.io import Schema, read_events

SECOND = 10**9


def read(times, schema=None, column="date", **options):
    frame = pd.DataFrame({"user": "u", "item": "i", column: times})
    return read_events(frame, schema or Schema(**options))


def at(*fields):
    return int(datetime(*fields, tzinfo=UTC).timestamp()) * SECOND


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize("unit", [SECOND, 10**6, 10**3, 1])
def test_times_one_tick_apart_stay_apart(unit, as_text):
    counts = np.array([1, 0, 2]) + 1_700_000_000 * SECOND // unit
    assert read(counts.astype(str) if as_text else counts).time.tolist() == list(counts * unit)


def test_fractions_of_a_second_are_exact():
    times = read(["1700000000.000000001", "1700000000.5", "1.7e9"]).time
    assert (times - 1_700_000_000 * SECOND).tolist() == [1, SECOND // 2, 0]


@pytest.mark.parametrize(
    "layout",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y-%m-%d %H:%M:%S UTC",
        "%Y/%m/%d %H:%M",
        "%Y%m%d%H%M%S",
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %H:%M",
        "%m/%d/%y %I:%M %p",
        "%d-%m-%y %H:%M",
        "%d.%m.%Y %H:%M:%S",
        "%d %b %Y %H:%M",
        "%d-%b-%y %H:%M",
        "%B %d, %Y %I:%M %p",
        "%a, %d %b %Y %H:%M:%S +0000",
    ],
)
def test_written_dates(layout):
    minutes = np.random.default_rng(0).integers(500_000, size=40).tolist()
    moments = [datetime(2024, 1, 2, tzinfo=UTC) + timedelta(minutes=m) for m in [0, *minutes]]
    expected = [int(moment.timestamp()) * SECOND for moment in moments]
    assert read([moment.strftime(layout) for moment in moments]).time.tolist() == expected


@pytest.mark.parametrize(
    "cells",
    [
        [20240131, 20240201],
        ["1/31/2024", "2/1/2024 0:00"],
        ["2024-01-31", "2024-02-01T01:00:00+01:00"],
        ["45322", "45323"],
        ["1,706,659,200", "1,706,745,600"],
        [1706659200.0, 1706745600.0],
        [date(2024, 1, 31), date(2024, 2, 1)],
        pd.to_datetime(["2024-01-31", "2024-02-01"], utc=True).tz_convert("Asia/Tokyo"),
    ],
)
def test_other_forms(cells):
    assert read(cells).time.tolist() == [at(2024, 1, 31), at(2024, 2, 1)]


def test_spreadsheet_serials_keep_their_time_of_day():
    assert read([45322.3958333333], column="time").time.tolist() == [at(2024, 1, 31, 9, 30)]


def test_a_date_and_a_clock_column_are_joined():
    frame = pd.DataFrame([["u", "i", "09:30", "2024-01-31"]])
    frame.columns = ["user", "item", "Order Time", "Order Date"]
    assert read_events(frame).time.tolist() == [at(2024, 1, 31, 9, 30)]


def test_day_and_month_are_never_guessed():
    cells = ["01/01/2024", "01/02/2024"]
    with pytest.raises(InputError, match=r'row 2: date "01/02/2024".*date_format="%d/%m/%Y"'):
        read(cells)
    assert read(cells, date_format="%d/%m/%Y").time[1] == at(2024, 2, 1)
    assert read(cells, date_format="%m/%d/%Y").time[1] == at(2024, 1, 2)
    assert read(["01.02.2024"]).time[0] == at(2024, 2, 1)


@pytest.mark.parametrize(
    "later", ["01/02/2024", "1/2/24 0:00", "2024-02-01", 1706745600, 1706745600000]
)
def test_a_later_table_follows_the_first_or_is_plain(later):
    assert read([later], read(["31/01/2024"]).schema).time[0] == at(2024, 2, 1)


def test_a_named_unit_holds_for_small_counts():
    first = read([5], date_format="ms")
    assert first.time[0] == read([5], first.schema).time[0] == 5 * 10**6
    assert read([1706745600], first.schema).time[0] == at(2024, 2, 1)


@pytest.mark.parametrize("known", ["1706745600", "2024-02-01", "1 Feb 2024"])
def test_events_without_a_time_are_reported(known):
    events = read([None, known, "N/A"])
    assert events.time.tolist() == [at(2024, 2, 1)]
    assert events.report.dropped == [{"what": "events", "count": 2, "why": "no time"}]


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["30/01/2024", "31/02/2024"], {}, 'row 2: date "31/02/2024" is not a date'),
        (["30/01/2024", "01/30/2024"], {}, "row 2: .* is not a date"),
        (["2024-01-30", "today"], {}, "row 2: .* is not a date"),
        (["2024-01-30", "9999-12-31"], {}, "row 2: .* is not a date"),
        (["12:30"], {}, "row 1: .* is not a date"),
        (["5", "6", "soon"], {}, 'row 3: date "soon" is not a number'),
        ([1706745600000, 1706745600000, 1706745600], {}, "row 3: .* another unit"),
        ([1706745600000], {"date_format": "s"}, "out of range"),
        (["2024-01-30"], {"date_format": "%d/%m/%Y"}, "does not fit date_format="),
        (["2024-01-30"], {"date_format": "%Q"}, "is no date format"),
    ],
)
def test_errors_name_the_row(cells, options, message):
    with pytest.raises(InputError, match=message):
        read(cells, **options)
