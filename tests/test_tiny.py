"""The least data that there can be either works, or says what it lacks."""

from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from hsrec_geo import Dataset, InputError, Recommender
from hsrec_geo.models import MODELS, Baseline

HISTORIES = {"x": "abcd", "y": "bcde", "z": "eabc"}
EVENTS = [(user, item, time) for user, own in HISTORIES.items() for time, item in enumerate(own)]
FACTS = [("a", "by", "Lee"), ("b", "by", "Lee")]
SINGLE_EVENTS = [("x", "a", 1), ("y", "b", 1), ("z", "a", 1)]
NO_SEQUENCE = {"bpr", "ncf", "tensor", "popular"}

# Events and facts, and how many users, items, events and facts they make.
TINY = {
    "one user": (EVENTS[:4], FACTS, (1, 4, 4, 2)),
    "one item": ([(user, "a", time) for user, _, time in EVENTS], FACTS[:1], (3, 1, 12, 1)),
    "one time": ([(user, item, 5) for user, item, _ in EVENTS], FACTS, (3, 5, 12, 2)),
    "everything twice": (EVENTS * 2, FACTS * 2, (3, 5, 24, 2)),
    "only self-loops": (EVENTS, [("a", "similar", "a")], (3, 5, 12, 0)),
}


def dataset(events, facts):
    events = pd.DataFrame(events, columns=["user", "item", "time"]).assign(rating=5)
    return Dataset.from_frames(events, pd.DataFrame(facts))


@pytest.fixture
def recommender(tiny_config):
    return lambda name: Recommender(name, **asdict(tiny_config(name)))


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("case", TINY)
def test_a_model_trains_serves_explains_and_comes_back(recommender, tmp_path, case, name):
    *tables, sizes = TINY[case]
    data = dataset(*tables)
    assert (len(data.users), len(data.items), len(data.interactions), len(data.facts)) == sizes
    split = data.split("last-event" if case == "one time" else "last-step")
    model = recommender(name).fit(split)
    assert model.evaluate(split)["test"]["full"]["hr@10"] == 1  # There are fewer than ten items.

    best = model.recommend("x", filter_seen=False)
    assert sorted(best["item"]) == data.items.ids().tolist()
    assert np.isfinite(best["score"]).all()
    assert "a: " in str(model.explain("x", "a"))
    model.save(tmp_path)
    assert Recommender.load(tmp_path).recommend("x", filter_seen=False).equals(best)


@pytest.mark.parametrize("name", MODELS)
def test_histories_of_one_event_teach_only_models_that_read_no_sequence(recommender, name):
    data, model = dataset(SINGLE_EVENTS, FACTS), recommender(name)
    if name in NO_SEQUENCE or issubclass(MODELS[name][0], Baseline):
        assert model.fit(data).recommend()["item"].tolist() == ["b", "a", "b"]
    else:
        with pytest.raises(InputError, match=r"no user has two events.*`popular` needs none"):
            model.fit(data)


def test_one_time_for_all_can_be_split_only_by_event():
    data = dataset(*TINY["one time"][:2])
    with pytest.raises(InputError, match=r'nothing to evaluate on.*split="last-event"'):
        Recommender("popular").fit(data.split()).evaluate(data.split())
    with pytest.raises(InputError, match=r'nothing to learn from.*split="last-event"'):
        data.split("global-time")


def test_a_single_pair_of_events_is_learned_and_not_held_back(recommender):
    model = recommender("hsrec").fit(dataset(EVENTS[:2], FACTS))
    assert [epoch.ndcg for epoch in model.outcome.epochs] == [None] * len(model.outcome.epochs)
    assert model.recommend(histories=["a"])["item"].tolist() == ["b"]
