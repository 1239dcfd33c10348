"""Rules, against a slow and obvious reading of them over every item's exact score."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

from hsrec_geo import Dataset, InputError, Recommender
from hsrec_geo.datasets import synthetic

ITEMS = 1200
USERS = ["3", "17", "nobody"]


@pytest.fixture(scope="module")
def catalogue():
    rng = np.random.default_rng(0)
    tags = [sorted(rng.choice(list("abcdef"), rng.integers(3), False)) for _ in range(ITEMS)]
    return pd.DataFrame(
        {
            "brand": rng.choice(
                ["Big", "Mid", "Small", "Tiny"], ITEMS, p=[0.8, 0.15, 0.045, 0.005]
            ),
            "tag": tags,
            "in_stock": rng.random(ITEMS) < 0.9,
        },
        pd.Index([f"f{n + 1}" for n in range(ITEMS)], name="item"),
    )


@pytest.fixture(scope="module")
def shop(catalogue):
    events, facts, _ = synthetic(users=100, items=ITEMS, mean_length=8)
    return Dataset.from_frames(events, facts, catalogue.reset_index())


@pytest.fixture(scope="module")
def exact(fit, shop):
    """Its draft is its score, so retrieval loses nothing."""
    return fit("sasrec", shop, filter_seen=False)


@pytest.fixture(scope="module")
def gated(fit, shop):
    return fit("hsrec", shop, filter_seen=False, epochs=1, refit=False)


def by_hand(scores, catalogue, k, where=None, max_per=None, boost=None, deny=(), allow=None):
    def values(item, key):
        return set(np.atleast_1d(catalogue[key][item]))

    scores = scores.add(pd.Series(boost, dtype=float), fill_value=0)
    used, listed = Counter(), {}
    for item, score in scores.sort_values(ascending=False, kind="stable").items():
        keys = [(key, value) for key in max_per or {} for value in values(item, key)]
        if (
            catalogue["in_stock"][item]
            and item not in deny
            and (allow is None or item in allow)
            and all(values(item, key) & set(np.atleast_1d(x)) for key, x in (where or {}).items())
            and all(used[key] < max_per[key[0]] for key in keys)
        ):
            used.update(keys)
            listed[item] = score
        if len(listed) == k:
            break
    return listed


RULES = [
    {"where": {"brand": "Big"}},
    {"where": {"brand": ["Tiny"]}},
    {"where": {"brand": ["Mid", "Small"], "tag": ["a", "b"]}},
    {"max_per": {"brand": 3}},
    {"max_per": {"brand": 1}},
    {"max_per": {"brand": 4, "tag": 1}, "where": {"tag": list("abcde")}},
    {"boost": {"f5": 1000.0, "f9": 999, "f11": -3.0}, "deny": ["f9"]},
    {"boost": {f"f{n}": -1000.0 for n in range(1, ITEMS - 30)}, "max_per": {"brand": 8}},
    {"allow": [f"f{n}" for n in range(1, 900)], "max_per": {"tag": 1}},
]


@pytest.mark.parametrize("rules", RULES)
def test_a_list_is_the_best_that_the_rules_leave(exact, catalogue, rules):
    table = exact.recommend(USERS[:2], 10, **rules)
    for user, own in table.groupby("user"):
        scores = exact.rank(catalogue.index, user).set_index("item")["score"]
        expected = by_hand(scores, catalogue, 10, **rules)
        assert list(own["score"]) == pytest.approx(list(expected.values()), abs=1e-4)
        assert list(own["item"]) == list(expected)
        assert list(own["rank"]) == list(range(1, len(expected) + 1))


@pytest.mark.parametrize("rules", RULES)
def test_retrieved_lists_are_full_true_and_explained(gated, catalogue, rules):
    table = gated.recommend(USERS, 10, **rules)
    for user in USERS:
        own = table[table["user"] == user].set_index("item")["score"]
        scores = gated.rank(catalogue.index, user).set_index("item")["score"]
        if not ("tag" in rules.get("max_per", {}) and "where" in rules):  # There the order decides.
            assert len(own) == len(by_hand(scores, catalogue, 10, **rules))
        # Read again by hand, the list loses nothing and its scores stay.
        boost = {item: x for item, x in rules.get("boost", {}).items() if item in own}
        again = by_hand(scores[own.index], catalogue, 10, **(rules | {"boost": boost}))
        assert own.to_dict() == pytest.approx(again, abs=1e-3)
    records = gated.explain(USERS[0], k=3, **rules).to_records()
    assert [record["item"] for record in records] == list(table["item"][:3])
    for record, score in zip(records, table["score"], strict=False):
        assert sum(record["terms"].values()) == pytest.approx(score, abs=1e-3)
        assert record["terms"].get("boost", 0) == rules.get("boost", {}).get(record["item"], 0)


def test_why_not_names_the_rule(exact, catalogue):
    rules = {"where": {"brand": ["Big", "Mid"]}, "max_per": {"brand": 7}, "boost": {"f1": 2.0}}
    ranks = exact.recommend("3", 100, **rules).set_index("item")["rank"]
    assert len(ranks) == 14
    asked = list(dict.fromkeys([*ranks.index, *catalogue.index[:60]]))
    for why in exact.explain("3", asked, **rules).explanations:
        row = catalogue.loc[why.item.id]
        rule = "max_per" if row["brand"] in rules["where"]["brand"] else "where"
        expected = (None, "denied", rule) if row["in_stock"] else (None, "unavailable", None)
        expected = (ranks[why.item.id], None, None) if why.item.id in ranks else expected
        assert (why.rank, why.excluded, why.rule) == expected
        assert why.rule is None or f"left out by {rule}" in str(why)


def test_each_user_may_have_long_lists_of_their_own(gated, catalogue):
    stocked = catalogue.index[catalogue["in_stock"]]
    own = pd.DataFrame({"user": ["3"] * 700 + ["17"] * 4, "item": stocked[:704]})
    table = gated.recommend(["3", "17"], 10, allow=own)
    assert list(table.groupby("user", sort=False).size()) == [10, 4]
    assert len(table.merge(own)) == 14
    assert gated.recommend(["3", "17"], 10, deny=own).merge(own).empty


@pytest.mark.parametrize("rules", RULES[1:7])
def test_similar_items_obey_the_same_rules(gated, catalogue, rules):
    scores = gated.similar("f1", ITEMS).set_index("similar")["score"]
    boost = {item: x for item, x in rules.get("boost", {}).items() if item in scores}
    expected = by_hand(scores, catalogue, 5, **(rules | {"boost": boost}))
    assert list(gated.similar("f1", 5, **rules)["score"]) == pytest.approx(list(expected.values()))


def test_a_value_may_come_from_triples_in_either_direction():
    events = pd.DataFrame({"user": 1, "item": ["a", "b", "c"]})
    facts = [("Ann", "directed", "a"), ("Ann", "directed", "b"), ("a", "sequel_of", "c")]
    data = Dataset.from_frames(events, pd.DataFrame(facts, columns=["head", "relation", "tail"]))
    model = Recommender("popular").fit(data)
    assert list(model.recommend("new", where={"directed": "Ann"})["item"]) == ["a", "b"]
    assert list(model.recommend("new", where={"sequel_of": "c"})["item"]) == ["a"]
    assert list(model.recommend("new", max_per={"directed": 1})["item"]) == ["a", "c"]
    assert model.explain("1", "a").to_records()[0]["reasons"][0]["text"].startswith("how often")


def test_what_is_unknown_is_named(exact, warned):
    assert exact.recommend("3", where={"brand": ["Nil"]}, boost={"typo": 1}).empty
    assert warned() == [
        'Skipped unknown values of "brand" (1): "Nil"',
        'Skipped unknown items in the boosts (1): "typo"',
    ]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"where": {"brnad": "Big"}}, "did you mean 'brand'"),
        ({"where": "brand=Big"}, "where takes a dict"),
        ({"max_per": {"brand": 0}}, "at least 1"),
        ({"boost": {"f1": float("nan")}}, "must be a number"),
        ({"boost": {"f1": "2"}}, "must be a number"),
        ({"allow": pd.DataFrame({"user": ["3"], "item": ["f1"]})}, "for no user"),
    ],
)
def test_a_rule_that_cannot_be_meant_is_refused(exact, rules, message):
    with pytest.raises(InputError, match=message):
        exact.similar("f1", **rules)
