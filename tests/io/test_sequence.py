import numpy as np
import pandas as pd
import pytest

from hsrec_geo import Dataset, InputError
from hsrec_geo.io import read_events


@pytest.fixture
def clicks(log):
    frame = log.rename(columns={"user": "session_id"}).drop(columns="timestamp")
    return frame.assign(eventdate=[f"2016-05-{n // 6 + 1:02}" for n in log.index])


@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize(
    ("name", "places"),
    [
        ("timeframe", [7, 900, 52_000, 61_000, 526_309, 1_031_018]),
        ("step", range(1, 7)),
        ("n", range(6)),
    ],
)
def test_a_column_orders_each_sessions_clicks(clicks, steps_of, name, places, dated):
    frame = clicks.assign(**{name: list(places) * 12}).sample(frac=1, random_state=0)
    frame = frame if dated else frame.drop(columns="eventdate")
    data = Dataset.from_frames(frame)
    assert steps_of(data, "u03") == [[str(item)] for item in clicks["item"][18:24]]
    assert data.timed == dated
    assert not dated or len(data.extend(frame[:40]).interactions) == 72


def test_two_sessions_of_one_day_do_not_interleave(steps_of):
    frame = pd.DataFrame({"user": "u", "item": list("dcba"), "session": [10, 10, 9, 9]})
    data = Dataset.from_frames(frame.assign(date="2024-01-05", position=[2, 1, 2, 1]))
    assert steps_of(data, "u") == [["a"], ["b"], ["c"], ["d"]]


def test_a_clock_under_another_name_is_the_time_of_day(log):
    at = log["timestamp"].dt.floor("30D") + (log["timestamp"] - log["timestamp"].dt.normalize())
    events = read_events(log.assign(timestamp=at.dt.date, hour=at.dt.strftime("%H:%M")))
    assert events.time.tolist() == at.astype("datetime64[ns]").astype("int64").tolist()


def test_other_numbers_order_nothing_and_the_way_is_shown(clicks):
    rng = np.random.default_rng(0)
    slots = np.concatenate([rng.permutation(40)[:6] for _ in range(12)])
    frame = clicks.assign(position=slots, dwell=rng.permutation(72), index=clicks.index)
    summary = Dataset.from_frames(frame).summary()
    assert summary["steps"] == 12
    assert "sequence_column=" in summary["notes"][0]
    assert Dataset.from_frames(frame, sequence_column="index").summary()["steps"] == 72


def test_an_order_stays_one_step(log):
    frame = log.assign(timestamp="2024-01-05", order_id=log.index // 6, position=log.index % 6)
    assert Dataset.from_frames(frame).summary()["steps"] == 12


def test_ids_that_count_down_are_a_question(log, steps_of):
    frame = log.drop(columns="timestamp").assign(order_id=[f"#{n // 2}" for n in log.index])[::-1]
    with pytest.raises(InputError, match=r'newest rows.*sequence_column="order_id"'):
        Dataset.from_frames(frame)
    steps = steps_of(Dataset.from_frames(frame, sequence_column="order_id"), "u00")
    assert list(map(set, steps)) == [set(log["item"][n : n + 2].astype(str)) for n in (0, 2, 4)]
