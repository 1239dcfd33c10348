import pandas as pd
import pytest

from hsrec_geo import Dataset, InputError, Recommender


def table(rows):
    """Reads "ann a 1, ann b 2" as user, item and second, and a fourth word as the event type."""
    cells = [row.split() for row in rows.split(",")]
    frame = pd.DataFrame(cells, columns=["user", "item", "time", "type"][: len(cells[0])])
    return frame.assign(rating=frame.index + 1)


def read(*parts, **reading):
    return Dataset.from_splits(*(rows and table(rows) for rows in parts), **reading)


def parts_of(data):
    split, items = data.split(), data.items.ids(data.interactions.item)
    return ["".join(items[mask.numpy()]) for mask in (split.train, split.valid, split.test)]


def test_the_tables_are_the_split_whatever_the_order_of_their_rows():
    data = read("bo d 9, ann b 2, ann a 1", "ann c 2", "bo f 12, ann e 4, bo g 11")
    assert parts_of(data) == ["abd", "c", "egf"]
    assert data.interactions.rating.tolist() == [3, 2, 1, 2, 1, 3, 1]
    assert (data.split().name, data.split("last-event").name) == ("given", "last-event")


@pytest.mark.parametrize(
    ("parts", "whole"),
    [
        (("u a 1 buy, u b 1 buy", "u c 2 buy, u d 2 buy", "u e 3 buy, u f 3 buy"), True),
        (("u a 1 buy, u b 2 buy", "u c 2 buy", "u e 3 buy"), False),
        (("u a 1 buy", "u c 2 buy", "u e 2 buy"), False),
        (("u a 1 buy, u b 2 buy", None, "u e 2 buy"), False),
        (("u a 1 buy, u b 2 view", "u c 2 buy", "u e 3 buy"), True),
        (("u a 1 buy, v a 2 buy", "u c 2 buy", "v e 3 buy"), True),
        (("u a 1 buy",), True),
    ],
)
def test_steps_are_whole_unless_the_tables_cut_one(parts, whole):
    assert read(*parts, target="buy").split().whole_steps is whole


def test_validation_is_carved_from_the_end_of_training():
    data = read("ann a 1, ann b 2, ann c 2, bo d 1", None, "ann e 3, bo f 2")
    assert parts_of(data) == ["ad", "bc", "ef"]
    assert parts_of(read("ann a 1, ann b 2")) == ["a", "b", ""]


def test_a_view_at_the_time_of_a_held_out_purchase_is_not_learned():
    train = "ann a 1 buy, ann b 2 view, bo a 1 buy, bo c 3 view"
    data = read(train, "ann b 2 buy", "ann d 3 view, ann e 4 buy, bo c 3 buy", target="buy")
    assert parts_of(data) == ["aa", "b", "ec"]


def test_targets_without_a_history_are_skipped(caplog):
    data = read("ann a 1", "ann b 2, bo c 1", "bo d 2, cy e 1, cy f 2")
    assert parts_of(data) == ["a", "b", "d"]
    assert "Skipped test targets (2)" in caplog.text
    with pytest.raises(InputError, match="no user of the test part has an earlier event"):
        read("ann a 1", None, "Ann b 2").split()


def test_filters_keep_the_marks():
    train = "ann x 1, ann a 2, bo a 1, cy y 1"
    data = read(train, "ann b 3, bo b 2, cy a 2", "ann c 4, bo z 3, bo c 4, cy b 3", min_count=2)
    assert parts_of(data) == ["aa", "bb", "ccb"]
    assert parts_of(data.forget("ann")) == ["a", "b", "cb"]


def test_without_times_the_tables_follow_each_other_and_repeats_are_noted():
    data = read("ann b 9, ann a 8", "ann c 1", "ann b 0", time_column="")
    assert parts_of(data) == ["ba", "c", "b"]
    assert "repeats, or else leaks (1)" in data.report.notes[0]


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("user,item,time\nann,c,1\n", r'item "c" in \S+test\.csv before item "b" in the train'),
        ("user,item,time\nann,b,2\n", r'"b" in both the train table and \S+test\.csv, at the same'),
        ("user,item\nann,c\n", r"test\.csv has no time column"),
        ("item,time\nc,3\n", r"test\.csv has no user column"),
        ("user,item,time\n", r"test\.csv has no usable event"),
    ],
)
def test_tables_that_make_no_fair_split_are_refused(tmp_path, test, message):
    (tmp_path / "test.csv").write_text(test)
    with pytest.raises(InputError, match=message):
        Dataset.from_splits(table("ann a 1, ann b 2"), test=tmp_path / "test.csv")


def test_new_events_end_the_given_split_but_new_items_do_not():
    data = read("ann a 1", "ann b 2", "ann c 3")
    assert data.extend(items=pd.DataFrame({"item": ["d"]})).split().name == "given"
    grown = data.extend(table("ann d 4"))
    assert grown.split().name == "last-step"
    with pytest.raises(InputError, match='no "given" split'):
        grown.split("given")


def test_a_model_is_judged_on_it_and_then_serves_as_any_other(tmp_path):
    train = "ann a 1, bo b 1, cy c 1, di c 1"
    split = read(train, "ann b 2", "ann c 3, bo c 2").split()
    model = Recommender("popular").fit(split, progress=False)
    assert model.evaluate(split)["test"]["full"]["ndcg@10"] == 1
    model.save(tmp_path / "model")
    served = Recommender.load(tmp_path / "model")
    assert served.recommend(users=["ann"], k=3)["item"].tolist() == ["c"]
