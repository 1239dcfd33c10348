import logging

import numpy as np
import pandas as pd
import pytest

from hsrec_geo import Dataset, InputError
from hsrec_geo.data import encode_events
from hsrec_geo.io import Schema, read_events

SHOP = """\
customer,order,sku,date,event,qty
ann,,tea,2024-01-01,view,
ann,1,tea,2024-01-02,purchase,1
ann,1,cup,2024-01-02,Purchase,2
ann,1,cup,2024-01-09,return,-1
ann,2,pot,2024-01-10,purchase,-1
"""


def table(**columns):
    return pd.DataFrame(columns)


def items_of(data):
    return data.items.ids(data.interactions.item).tolist()


IDS = ["007", "7", "7.0", "1e5", "100000", "NA", "Nat", "0", "080442957X", "9223372036854775809"]


@pytest.mark.parametrize("form", ["csv", "json", "frame"])
def test_ids_come_back_as_written(write, form):
    frame = table(user=IDS, item=IDS[::-1])
    text = frame.to_csv(index=False) if form == "csv" else frame.to_json(orient="records")
    data = Dataset.from_files(frame if form == "frame" else write(text))
    users = data.users.ids(data.interactions.user)
    assert dict(zip(users, items_of(data), strict=True)) == dict(zip(IDS, IDS[::-1], strict=True))


def test_ids_that_pandas_made_floats_are_restored_or_refused():
    assert read_events(table(user=[17850, None], item=1)).user.to_pylist() == ["17850"]
    with pytest.raises(InputError, match="store ids as text"):
        read_events(table(user=[1234567890123456789, None], item=1))


@pytest.mark.parametrize("seed", range(5))
def test_events_are_sorted_stably_and_stepped(seed):
    rng = np.random.default_rng(seed)
    rows = [(f"u{u}", f"i{i}", t) for u, i, t in rng.integers(6, size=(80, 3)).tolist()]
    data = Dataset.from_frames(pd.DataFrame(rows, columns=["user", "item", "time"]))
    expected = sorted(rows, key=lambda row: (row[0], row[2]))
    steps = sorted({(user, time) for user, _, time in rows})
    assert items_of(data) == [item for _, item, _ in expected]
    assert data.interactions.time.tolist() == [time * 10**9 for *_, time in expected]
    assert data.interactions.step.tolist() == [steps.index((u, t)) for u, _, t in expected]


def test_without_times_the_rows_count(caplog):
    data = Dataset.from_frames(table(user=["b", "a", "b"], item=["z", "y", "x"]))
    assert not data.timed
    assert items_of(data) == ["y", "z", "x"]
    assert data.interactions.time.tolist() == [1, 0, 2]
    assert "time_column=" in caplog.text


@pytest.mark.parametrize("time", [{"time": [10, 11, 12, 13, 14]}, {}])
def test_an_order_is_one_step_even_if_its_lines_are_apart(time):
    frame = table(user="u", item=list("abcde"), order=["1", "2", "1", None, None], **time)
    data = Dataset.from_frames(frame)
    assert items_of(data) == list("acbde")
    assert data.interactions.step.tolist() == [0, 0, 1, 2, 3]


@pytest.mark.parametrize(
    ("row", "roles"),
    [
        ("1,2", "user item"),
        ("1,2,4.5", "user item rating"),
        ("1,2,881250949", "user item time"),
        ("1,2,2024-01-01", "user item time"),
        ("1 2 4 881250949\n1 3 4 881250950", "user item rating time"),
    ],
)
def test_a_file_without_a_header_is_read_by_place(write, row, roles):
    assert read_events(write(row)).schema.columns == dict(zip(roles.split(), "1234", strict=False))


def test_chosen_columns_are_logged(caplog):
    with caplog.at_level(logging.INFO):
        Dataset.from_frames(table(title="x", movieId=[1], userId=2, birth_date=3, watched_at=4))
    assert 'user "userId", item "movieId", time "watched_at" (times: s)' in caplog.text


def test_other_columns_are_named_by_flags(write):
    path = write("who,what,when,type\nann,tea,5,drink\nann,cup,3,ware\n")
    names = {"user_column": "who", "item_column": "What", "time_column": "when", "type_column": ""}
    assert items_of(Dataset.from_files(path, **names)) == ["cup", "tea"]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ("who item", {}, 'columns are "who", "item". Name it with user_column='),
        ("user what", {}, "item_column="),
        ("user item", {"time_column": "when"}, 'no column "when".*time_column='),
        ("user item", {"min_rating": 3}, "rating_column="),
        ("user item", {"target": ["buy"]}, "type_column="),
        ("user item rating", {"min_rating": 3}, r"no usable event.*rated below 3 \(1\)"),
    ],
)
def test_missing_columns(columns, options, message):
    with pytest.raises(InputError, match=message):
        read_events(pd.DataFrame(1, [0], columns.split()), Schema(**options))


def test_ratings_drop_events_only_on_request():
    frame = table(user="u", item=list("abc"), rating=["3,5", "4", None])
    assert len(read_events(frame)) == 3
    assert items_of(Dataset.from_frames(frame, min_rating=4)) == ["b", "c"]
    frame.loc[2, "rating"] = "good"
    np.testing.assert_array_equal(read_events(frame).rating, [3.5, 4, np.nan])
    with pytest.raises(InputError, match='row 3: rating "good" is not a number'):
        Dataset.from_frames(frame, min_rating=4)


@pytest.mark.parametrize("header", ["user,item,Sentiment\n", "user,item,rating\n", ""])
def test_sentiment_labels_are_ratings(write, header):
    path = write(header + "1,10,Positive\n1,11, NEUTRAL\n1,12,negative\n1,13,\n")
    np.testing.assert_array_equal(read_events(path).rating, [1, 0, -1, np.nan])
    assert items_of(Dataset.from_files(path, min_rating=0)) == ["10", "11", "13"]


def test_only_whole_labels_are_sentiments():
    frame = table(user="u", item=list("ab"), sentiment=pd.Categorical(["positive", "not positive"]))
    np.testing.assert_array_equal(read_events(frame).rating, [1, np.nan])
    assert read_events(frame.assign(stars=4)).rating.tolist() == [4, 4]
    with pytest.raises(InputError, match='row 2: sentiment "not positive"'):
        Dataset.from_frames(frame, min_rating=0)


def test_event_types_need_a_target(write):
    with pytest.raises(InputError, match=r'"purchase", "return", "view".*target='):
        Dataset.from_files(write(SHOP))
    with pytest.raises(InputError, match='target= names "buy"'):
        Dataset.from_files(write(SHOP), target="buy")
    assert Dataset.from_frames(table(user=[1], item=2, event="buy")).interactions.target.all()


def test_only_purchases_are_targets(write):
    data = Dataset.from_files(write(SHOP), target="purchase")
    events = data.interactions
    assert data.event_types.ids(events.kind).tolist() == ["view", "purchase", "purchase", "return"]
    assert events.target.tolist() == [False, True, True, False]
    assert events.step.tolist() == [0, 1, 1, 2]
    assert data.report.dropped == [{"what": "events", "count": 1, "why": "a negative quantity"}]


def test_a_negative_quantity_is_no_positive_without_types_either():
    frame = table(user="u", item=list("abcd"), quantity=["1", "-1", "(2)", "1,200"])
    assert items_of(Dataset.from_frames(frame)) == ["a", "d"]


def test_guests_are_one_user_for_each_session_or_order():
    frame = table(
        user=["1", None, "", " ", None, None],
        order=["1", "1", "1", "2", "3", None],
        session=[None, None, None, None, "s", None],
        item="tea",
    )
    events = read_events(frame)
    guests = ["guest:order:1", "guest:order:1", "guest:order:2", "guest:session:s"]
    assert events.user.to_pylist() == ["1", *guests]
    assert events.report.dropped == [{"what": "events", "count": 1, "why": "no user"}]


def test_an_outsized_user_is_flagged(caplog):
    frame = table(user=[*range(75), *["guest"] * 25], item=range(100), time=0)
    (note,) = Dataset.from_frames(frame).summary()["notes"]
    assert note.startswith('User "guest" holds 25% of all events')
    assert note in caplog.text


class TestHistories:
    @pytest.fixture
    def data(self, write):
        return Dataset.from_files(write(SHOP), target="purchase")

    def encode(self, data, source):
        return encode_events(read_events(source, data.schema), data.items, data.event_types)

    def test_the_training_file_gives_the_training_tensors(self, data, write):
        history = self.encode(data, write(SHOP))
        for name in ("item", "time", "step", "kind", "target"):
            assert getattr(history, name).tolist() == getattr(data.interactions, name).tolist()

    @pytest.mark.parametrize("header", ["sku\n", "item\n", ""])
    def test_items_alone_count_as_targets(self, data, write, header):
        history = self.encode(data, write(f"{header}tea\nunheard-of\ncup\n"))
        assert data.items.ids(history.item).tolist() == ["tea", "cup"]
        assert data.event_types.ids(history.kind).tolist() == ["purchase"] * 2
        assert history.target.all()

    def test_a_history_may_be_empty(self, data):
        assert not len(self.encode(data, table(user=[], item=[], time=[], event=[])))

    def test_an_unknown_event_type_is_named(self, data, caplog):
        assert len(self.encode(data, table(item="tea", event=["wish", "view"]))) == 1
        assert '"wish"' in caplog.text
