import random
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch

from hsrec_geo import Dataset, InputError, Recommender
from hsrec_geo.data import Corpus

LATER = 1_900_000_000


def fresh(user, items):
    return pd.DataFrame({"user": user, "item": items, "time": LATER + np.arange(len(items)) * 60})


def test_a_stranger_is_served_like_a_user_with_the_same_events(shared, events, same, tmp_path):
    own = events[events["user"] == "5"]
    same(shared.recommend(histories=own.assign(user="new")[::-1]), shared.recommend("5"))
    own.drop(columns="user").to_csv(tmp_path / "history.csv", index=False)
    same(shared.recommend(histories=tmp_path / "history.csv"), shared.recommend("5"))


def test_fresh_events_follow_those_held_for_one_call(shared, events, same):
    before, own = shared.recommend("5"), events[events["user"] == "5"]
    new = fresh("5", list(before["item"][:2]))
    whole = pd.concat([own, new])
    expected = shared.recommend(histories=whole.assign(user="new"))
    same(shared.recommend(histories=new), expected)
    same(shared.recommend(histories=whole), expected)
    same(shared.recommend("5", histories=new.drop(columns="user")), expected)
    same(shared.recommend("5"), before)


def test_lists_of_items_do_not_depend_on_who_else_is_asked_for(shared, same):
    lists = {"new": ["f3", "f9"] * 200, "5": ["f1", "f2"], "other": ["f7", "f8", "f4"]}
    table = shared.recommend(histories=lists)
    for user, items in lists.items():
        same(table[table["user"] == user], shared.recommend(user, histories=items))
    same(shared.recommend(histories=lists["other"]), table[table["user"] == "other"])


def test_unknown_items_are_skipped_and_named_in_one_warning(shared, same, warned):
    table = shared.recommend(histories={"a": ["f1", "x", "f2", "y"], "b": ["x", "f1"]})
    assert warned() == ['Skipped unknown items (2): "x", "y"']
    same(table[table["user"] == "a"], shared.recommend(histories=["f1", "f2"]))


@pytest.mark.parametrize(
    "request_",
    [
        {"users": "nobody"},
        {"histories": []},
        {"histories": {"new": []}},
        {"histories": ["typo"]},
        {"histories": pd.DataFrame(columns=["user", "item", "time"])},
    ],
)
def test_no_history_gets_popular_items_marked_as_such(shared, events, request_):
    table, age = shared.recommend(k=3, **request_), (events["time"].max() - events["time"]) / 86_400
    counts = (
        (0.5 ** (age / shared.model.config.half_life)).groupby(events["item"]).sum().nlargest(3)
    )
    assert table["fallback"].tolist() == [True] * 3
    assert table["item"][0] in counts.index[:3]
    assert list(table["score"]) == pytest.approx(list(counts[table["item"]]), rel=1e-4)


def test_only_the_unknown_among_several_users_are_marked(shared):
    assert list(shared.recommend(["5", "nobody", "6"], k=1)["fallback"]) == [False, True, False]


def test_a_history_without_users_cannot_be_that_of_several(shared):
    with pytest.raises(InputError, match="only one user"):
        shared.recommend(["5", "6"], histories=["f1"])
    with pytest.raises(InputError, match="no user column"):
        shared.observe(["f1"])


@pytest.mark.parametrize("name", ["hsrec", "hsrec-paper"])
@pytest.mark.parametrize("timed", [True, False])
def test_observed_events_count_from_then_on_and_are_saved(fit, same, tmp_path, name, timed):
    model = fit(name, epochs=1)
    new = pd.concat([fresh("5", ["f1", "f2"]), fresh("new", ["f3", "f4", "f5"])])
    new = new if timed else new.drop(columns="time")
    expected = model.recommend(["5", "new", "6"], histories=new)
    for row in range(len(new)):
        model.observe(new[row : row + 1])
    if name == "hsrec":  # Observed events also move its counts.
        before, expected = expected, model.recommend(["5", "new", "6"])
        assert not before["score"].equals(expected["score"])
    same(model.recommend(["5", "new", "6"]), expected)
    model.save(tmp_path)
    same(Recommender.load(tmp_path).recommend(["5", "new", "6"]), expected)
    same(model.recommend().query("user == 'new'"), expected.query("user == 'new'"))


def test_observing_touches_no_other_history_and_doubles_nothing(model, events, monkeypatch):
    model.recommend("5")
    with monkeypatch.context() as patch:
        patch.setattr(Corpus, "rebuild", None)
        model.observe(fresh("5", ["f1"])).observe(fresh("5", ["f1"])).recommend("5")
    assert len(model.data.interactions) == len(events) + 1


def test_only_target_events_count_as_seen(warned):
    log = {"user": ["a", "a", "b"], "item": ["x", "y", "z"], "event": ["view", "buy", "buy"]}
    model = Recommender("popular").fit(Dataset.from_frames(pd.DataFrame(log), target="buy"))
    model.observe(
        pd.DataFrame({"user": "c", "item": list("xyz"), "event": ["view", "buy", "like"]})
    )
    assert set(model.recommend("c")["item"]) == {"x", "z"}
    assert sum('"like"' in message for message in warned()) == 1
    assert set(model.recommend(histories=["x"])["item"]) == {"y", "z"}


def test_threads_read_while_others_write(model, same, request):
    request.addfinalizer(partial(sys.setswitchinterval, sys.getswitchinterval()))
    sys.setswitchinterval(1e-4)
    old, new = [f"f{n}" for n in range(1, 97)], fresh("busy", [f"f{n}" for n in range(1, 13)])
    then = model.data.interactions.time.max().item()
    expected = model.recommend("5", allow=old, at=then)
    with ThreadPoolExecutor(6) as pool:
        reads, writes = [], []
        for row in range(len(new)):
            writes.append(pool.submit(model.observe, new[row : row + 1]))
            reads.append(pool.submit(model.recommend, "5", allow=old, at=then))
            reads.append(pool.submit(model.recommend, "5", allow=old, at=then, filter_seen=True))
            if row % 4 == 0:
                writes.append(pool.submit(model.add_items, pd.DataFrame({"item": [f"n{row}"]})))
    assert all(write.result() for write in writes)
    for read in reads:
        same(read.result(), expected)
    same(model.recommend("busy"), model.recommend(histories=new.assign(user="stranger")))


def test_serving_leaves_the_global_generators_alone(model, tmp_path):
    def states():
        return torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()  # noqa: NPY002

    before = states()
    model.observe(fresh("5", ["f1"])).add_items(pd.DataFrame({"item": ["new"]})).save(tmp_path)
    loaded = Recommender.load(tmp_path)
    loaded.recommend(), loaded.explain("5"), loaded.similar("f1"), loaded.export(tmp_path)
    assert states() == before
