import numpy as np
import pandas as pd
import pytest

from hsrec_geo import Dataset, InputError
from hsrec_geo.io import Schema, read_events


def nanoseconds(times):
    return times.astype("datetime64[ns]").astype("int64").tolist()


WRITTEN = {
    "typed": lambda at: at,
    "iso": lambda at: at.astype(str),
    "day first": lambda at: at.dt.strftime("%d/%m/%Y %H:%M"),
    "milliseconds": lambda at: at.astype("datetime64[ms]").astype("int64"),
    "digits": lambda at: at.dt.strftime("%Y%m%d%H%M").astype("int64"),
    "periods": lambda at: at.dt.to_period("min"),
}


@pytest.mark.parametrize("form", WRITTEN)
@pytest.mark.parametrize("name", ["timestamp", "event_ts", "dt", "Zeitpunkt", "updated_at"])
def test_the_only_column_of_times_is_the_time(log, name, form):
    at = log.pop("timestamp")
    events = read_events(
        log.assign(price=9.5, phone=1_700_000_000 + log.index, **{name: WRITTEN[form](at)})
    )
    assert events.time.tolist() == nanoseconds(at)


def test_periods_in_a_file(log, tmp_path):
    days = log["timestamp"].dt.to_period("D")
    log.assign(timestamp=days).to_parquet(tmp_path / "log.parquet")
    assert read_events(tmp_path / "log.parquet").time.tolist() == nanoseconds(days.dt.start_time)


def test_several_columns_of_times_are_a_question(log):
    frame = log.rename(columns={"timestamp": "start_time"})
    frame["end_time"] = frame["start_time"] + pd.Timedelta("3min")
    with pytest.raises(InputError, match=r'"start_time", "end_time".*time_column='):
        read_events(frame)
    assert read_events(frame.assign(ts=frame["end_time"])).schema.time_column == "ts"


def test_dates_of_users_and_items_are_no_event_times(log):
    at = log.pop("timestamp")
    of_user, of_item = (at.groupby(log[key]).transform("min") for key in ("user", "item"))
    assert read_events(log.assign(birth_date=of_user, released=of_item)).time is None
    chosen = read_events(log.assign(created_at=of_user, premiere=of_item, when=at)).schema
    assert chosen.time_column == "when"
    with pytest.raises(InputError, match='only one time in "premiere"'):
        read_events(log.assign(premiere=of_item))


@pytest.mark.parametrize("rival", ["time", "day", "date", "ordered_at"])
def test_a_usual_name_does_not_win_with_worse_values(log, rival):
    at = log.pop("timestamp")
    cells = {"time": log.index % 7, "day": at.dt.day_name(), "date": at.dt.date, "ordered_at": None}
    assert read_events(log.assign(**{rival: cells[rival]}, seen=at)).schema.time_column == "seen"


def test_a_later_table_may_rename_its_times(log):
    later = log.rename(columns={"timestamp": "dt"})
    data = Dataset.from_frames(log)
    assert len(data.extend(later).interactions) == len(log)
    assert read_events(later[:1], data.schema).time.tolist() == nanoseconds(later["dt"][:1])
    with pytest.raises(InputError, match='"dt", "other"'):
        read_events(later.assign(other=later["dt"]), data.schema)


def test_one_time_for_all_rows(log):
    assert len(set(read_events(log.assign(timestamp="2024-01-01")).time)) == 1
    assert read_events(log.drop(columns="timestamp").assign(batch="2024-01-01")).time is None


def test_year_month_and_day_are_one_date(log):
    at = log.pop("timestamp").dt
    events = read_events(log.assign(year=at.year, month=at.month, day=at.day))
    assert events.time.tolist() == nanoseconds(at.normalize())


def test_a_zero_among_real_times_is_no_time():
    events = read_events(pd.DataFrame({"user": 1, "item": 2, "ts": [1706745600, 0, 1706745601]}))
    assert events.report.dropped == [{"what": "events", "count": 1, "why": "no time"}]


def test_a_zero_is_a_time_where_the_others_begin_there(log):
    assert len(read_events(log.assign(timestamp=log.index * 20_000_000))) == 72


def test_without_a_header_small_numbers_are_no_times(log, write):
    seconds = WRITTEN["milliseconds"](log.pop("timestamp")) // 1000
    hours = np.random.default_rng(0).integers(1, 900, len(log)) / 10

    def read(**columns):
        return read_events(write(log.assign(**columns).to_csv(index=False, header=False))).schema

    with pytest.raises(InputError, match=r'column 4 holds .* time_column="4".* time_column=""'):
        read(rating=4, hours=hours)
    assert read(rating=4, hours=hours, at=seconds).time_column == "5"
    assert read(at=seconds, rating=4).time_column == "3"
    assert read(place=log.index + 11).time_column == "3"


@pytest.mark.parametrize(
    ("name", "layout"), [("stamp", "%d/%b/%Y:%H:%M:%S"), ("date", "%y%m%d"), ("ts", "%d%m%Y")]
)
def test_dates_in_a_strange_layout_ask_for_it(log, name, layout):
    cells = log.pop("timestamp").dt.strftime(layout)
    with pytest.raises(InputError, match="date_format="):
        read_events(log.assign(**{name: cells}))
    events = read_events(log.assign(**{name: cells}), Schema(date_format=layout))
    assert events.time.tolist() == nanoseconds(pd.to_datetime(cells, format=layout))


def test_small_numbers_may_be_times_or_durations(log):
    log, numbers = log.drop(columns="timestamp"), np.random.default_rng(0).random(72) * 99
    with pytest.raises(InputError, match=r'"click_time".*time_column='):
        read_events(log.assign(click_time=numbers))
    assert read_events(log.assign(time=numbers)).time.argsort().tolist() == list(numbers.argsort())
    assert read_events(log.assign(watch_time=numbers)).time is None
