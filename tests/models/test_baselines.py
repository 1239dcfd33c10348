"""The cheap baselines, each against a slow version that is written from its definition."""

import copy
import gc
import math
import tracemalloc
import weakref

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from hsrec_geo import Dataset, InputError, Recommender
from hsrec_geo.evaluation import Cases
from hsrec_geo.models.baselines import base, itemknn, matrices, sknn
from hsrec_geo.ranking import Ranker

START, HOUR, ITEMS = 1_700_000_000, 3_600, [f"i{n:02}" for n in range(24)]
CLOSE = {"rtol": 2e-4, "atol": 2e-5}
OWN = {"half_life": 2, "decay": 0.8, "trend_weight": 0.7, "view_weight": 0.4}
SHARED = OWN | {"people_weight": 1.5, "people_decay": 0.6}
SETTINGS = {
    "trending": {"half_life": 2},
    "frequency": OWN,
    "itemknn": SHARED | {"shrink": 3},
    "ease": SHARED | {"ridge": 5, "max_items": 18},
    "transitions": SHARED | {"backward": 0.3},
    "tifuknn": SHARED | {"neighbours": 4},
    "sknn": SHARED | {"neighbours": 6, "recency": 2},
}
COLLABORATIVE = list(SETTINGS)[2:]


def dataset(events):
    return Dataset.from_frames(events, items=pd.DataFrame({"item": ITEMS}), target="buy")


def fit(name, events, **settings):
    return Recommender(name, **SETTINGS[name] | settings).fit(dataset(events))


def served(model, users=None, **request):
    table = model.rank(ITEMS, users, **request)
    return table.pivot(index="user", columns="item", values="score")[ITEMS].to_numpy()


@pytest.fixture(scope="module")
def events():
    """Twenty users with up to fifteen baskets, no two at one time, with repeats and views."""
    rng = np.random.default_rng(0)
    hours, shares = iter(rng.permutation(400)), 1 / np.arange(4, 28)
    rows = [
        (f"u{user:02}", item, START + hour * HOUR, "view" if rng.random() < 0.2 else "buy")
        for user in range(20)
        for hour in sorted(next(hours) for _ in range(rng.integers(6, 16)))
        for item in rng.choice(ITEMS, rng.integers(1, 4), replace=False, p=shares / shares.sum())
    ]
    return pd.DataFrame(rows, columns=["user", "item", "time", "event_type"])


@pytest.fixture(scope="module", params=SETTINGS)
def trained(request, events):
    return fit(request.param, events)


@pytest.fixture
def model(trained):
    return copy.deepcopy(trained)


def counts(history, decay, view_weight=1.0):
    total, times = np.zeros(len(ITEMS)), sorted({event.time for event in history}, reverse=True)
    for event in history:
        weight = 1 if event.event_type == "buy" else view_weight
        total[ITEMS.index(event.item)] += weight * decay ** times.index(event.time)
    return total


def slow_itemknn(profile, histories, user):
    owned = np.array([counts(own[-itemknn.LATEST :], 1) > 0 for own in histories.values()], float)
    length = np.linalg.norm(owned, axis=0)
    return profile @ (owned.T @ owned / (np.outer(length, length) + 3) * (1 - np.eye(len(ITEMS))))


def slow_ease(profile, histories, user):
    """One ridge regression for each item."""
    owned, scores = np.array([counts(own, 1) > 0 for own in histories.values()], float), 0 * profile
    kept = sorted(range(len(ITEMS)), key=lambda item: -owned[:, item].sum())[:18]
    for item in kept:
        x = owned[:, others := [other for other in kept if other != item]]
        weights = np.linalg.solve(x.T @ x + 5 * np.eye(17), x.T @ owned[:, item])
        scores[item] = profile[others] @ weights
    return scores


def slow_transitions(profile, histories, user):
    follows = np.zeros((len(ITEMS), len(ITEMS)))
    for own in histories.values():
        for place, first in enumerate(own):
            for gap, then in enumerate(own[place + 1 : place + 13], 1):
                follows[ITEMS.index(first.item), ITEMS.index(then.item)] += 1 / gap
    np.fill_diagonal(follows, 0)
    return profile @ np.log1p(follows + 0.3 * follows.T)


def slow_tifuknn(profile, histories, user):
    others = [counts(own, 0.6) for other, own in histories.items() if other != user]
    others = [other / np.linalg.norm(other) for other in others]
    return sum(other * (other @ profile) for other in sorted(others, key=profile.dot)[-4:])


def slow_sknn(profile, histories, user):
    sessions = [
        own[max(0, end - sknn.LENGTH) : end]
        for own in histories.values()
        for end in range(len(own), 0, -sknn.LENGTH)
    ]
    sessions.sort(key=lambda session: -session[-1].time)
    held = np.array([counts(session, 1) > 0 for session in sessions], float)
    idf, sampled = np.log1p(len(held) / held.sum(0).clip(1)), held * (held.cumsum(0) <= sknn.SAMPLE)
    alike = [
        (profile * idf) @ sampled[age] / math.sqrt(own.sum()) * 0.5 ** (2 * age / len(held))
        for age, own in enumerate(held)
    ]
    return sum(alike[age] * held[age] for age in np.argsort(alike)[-6:])


def slow_terms(name, events, user, at=math.inf, table_at=math.inf):
    events = events[events.time <= at]
    buys = events[events.event_type == "buy"]
    weight = 0.5 ** ((events.time.max() - buys.time) / (48 * HOUR))
    trend = weight.groupby(buys.item).sum().reindex(ITEMS, fill_value=0).to_numpy()
    if name == "trending":
        return {"trend": trend}
    history = list(events[events.user == user].itertuples())
    terms = {"repeat": counts(history, 0.8, 0.4), "trend": 0.7 * np.sqrt(trend / trend.max())}
    if name in COLLABORATIVE:
        histories = {}
        for event in events[events.time <= table_at].itertuples():
            histories.setdefault(event.user, []).append(event)
        people = globals()[f"slow_{name}"](counts(history, 0.6, 0.4), histories, user)
        terms[name] = 1.5 * max(1, terms["repeat"].max()) * people / people.max()
    return terms


def slow(name, events, user, *times):
    return sum(slow_terms(name, events, user, *times).values())


@pytest.mark.parametrize("hours", [250, 500])
def test_scores_are_those_of_the_slow_version(model, events, hours, monkeypatch):
    for module, constant, value in [
        (itemknn, "LATEST", 15),
        (sknn, "SAMPLE", 12),
        (base, "CELLS", 2 * len(ITEMS)),
        (matrices, "CELLS", 30),
    ]:
        monkeypatch.setattr(module, constant, value)
    users, at = ["u00", "u07", "u19"], START + hours * HOUR
    expected = [slow(model.name, events, user, at) for user in users]
    assert_allclose(served(model, users, at=at), expected, **CLOSE)


def test_an_explanation_names_the_terms(trained, events):
    item = events.item[events.user == "u07"].iloc[-1]
    (why,), terms = (
        trained.explain("u07", item).explanations,
        slow_terms(trained.name, events, "u07"),
    )
    expected = {name: term[ITEMS.index(item)] for name, term in terms.items()}
    assert why.terms == pytest.approx(expected | {"sequence": 0}, abs=1e-3)
    assert {reason.term for reason in why.reasons()} == expected.keys()
    assert "the term" not in str(why)


@pytest.mark.parametrize("name", SETTINGS)
def test_on_the_clock_a_case_sees_all_before_its_request_and_nothing_else(events, name):
    split = dataset(events).split("global-time")
    model = Recommender(name, **SETTINGS[name]).fit(split).model
    query = Cases.of_split(split, split.test, model).query
    assert len(query.table_time.unique()) < len(query.time.unique())
    users = split.data.users.ids(query.history.user)
    times = (np.stack([query.time, query.table_time]) // 10**9).tolist()
    expected = [slow(name, events, *case) for case in zip(users, *times, strict=True)]
    assert_allclose(Ranker(model).scores(query), expected, **CLOSE)


def test_a_stranger_and_a_cart_are_read_as_a_history(trained, events):
    own = events[events.user == "u07"].assign(user="new")
    known, stranger = served(trained, "u07"), served(trained, histories=own)
    # Only a stranger has their own double among the neighbours.
    assert np.allclose(stranger, known) == (trained.name != "tifuknn")
    cart = trained.recommend(cart=["i03", "i09"], k=99).set_index("item")["score"]
    basket = pd.DataFrame({"item": ["i03", "i09"], "time": events.time.max(), "event_type": "buy"})
    assert sorted(cart.index) == sorted({*ITEMS} - {"i03", "i09"})
    expected = pd.Series(served(trained, histories=basket)[0], ITEMS)
    assert_allclose(cart, expected[cart.index], **CLOSE)


def test_observed_events_count_at_once_but_wait_for_the_next_table(model, events):
    end, lots = events.time.max(), enumerate(["i20", "i21", "i20", "i02"], 1)
    fresh = pd.DataFrame(
        [("new", item, end + n * HOUR, "buy") for n, item in lots], columns=[*events]
    )
    every = pd.concat([events, fresh])
    table_at = math.inf if model.name == "transitions" else end
    expected = [slow(model.name, every, user, math.inf, table_at) for user in ("new", "u07")]
    assert_allclose(served(model.observe(fresh), ["new", "u07"]), expected, **CLOSE)
    expected = [slow(model.name, every, user) for user in ("new", "u07")]
    assert_allclose(served(model.update(), ["new", "u07"]), expected, **CLOSE)


def test_a_forgotten_user_leaves_every_count_and_table(model, events):
    served(model, "u07")
    tallies = weakref.ref(model.trained.histories.counts.logged)
    expected = slow(model.name, events[events.user != "u00"], "u07")
    assert_allclose(served(model.forget("u00"), "u07")[0], expected, **CLOSE)
    assert tallies() is None or (gc.collect() and tallies() is None)


def test_only_a_model_that_needs_no_events_is_saved_without_them(trained, events, tmp_path):
    if trained.name in COLLABORATIVE:
        with pytest.raises(InputError, match=f"{trained.name} reads everyone's events.*keep them"):
            trained.save(tmp_path, histories=False)
        return
    trained.save(tmp_path, histories=False)
    found = served(Recommender.load(tmp_path), histories=events[events.user == "u07"])
    assert_allclose(found, served(trained, "u07"), **CLOSE)


def test_seen_items_do_not_set_the_scale_where_they_are_left_out(events):
    model = fit("tifuknn", events, filter_seen=True, trend_weight=0)
    assert model.recommend(histories=["i00"], k=1)["score"].item() == pytest.approx(1.5)


@pytest.mark.parametrize("name", ["itemknn", "transitions"])
def test_an_item_keeps_its_strongest_neighbours(events, name):
    few, every = (
        served(fit(name, events, neighbours=count, trend_weight=0), histories=["i05"])[0]
        for count in (3, 99)
    )
    few, every = np.delete(few, 5), np.delete(every, 5)
    assert_allclose(np.sort(few), [0] * 20 + sorted(every)[-3:], **CLOSE)


@pytest.mark.parametrize("name", SETTINGS)
def test_a_request_from_before_the_log_scores_its_own_history_alone(events, name):
    model = fit(name, events)
    found = served(model, histories=["i05"], at=START - HOUR)[0]
    assert_allclose(found, np.eye(24)[5] * (name != "trending"), **CLOSE)


@pytest.mark.parametrize("name", COLLABORATIVE)
def test_one_huge_basket_costs_no_square(name):
    size = 6_000  # A square of floats would take 144 MB.
    events = pd.DataFrame({"user": "a", "item": np.arange(size), "time": START})
    model = Recommender(name, **SETTINGS[name]).fit(Dataset.from_frames(events))
    tracemalloc.start()
    try:
        assert len(model.recommend("a", filter_seen=False)) == 10
        assert tracemalloc.get_traced_memory()[1] < 24e6
    finally:
        tracemalloc.stop()
