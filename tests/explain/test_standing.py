import pandas as pd
import pytest

from hsrec_geo import InputError

EVERY = [f"p{i}" for i in range(40)]
OWN = pd.DataFrame({"user": ["ann"] * 15 + ["c1"] * 20, "item": EVERY[5:]})


@pytest.mark.parametrize("user", ["ann", "nobody"])
@pytest.mark.parametrize(
    "rules",
    [{}, {"filter_seen": True}, {"deny": ["p2", "p9"]}, {"allow": EVERY[3:30]}, {"allow": OWN}],
)
def test_a_rank_is_the_place_in_the_users_list(shop, user, rules):
    served = shop.recommend(user, 40, **rules).set_index("item")
    scores = shop.rank(EVERY, user).set_index("item")["score"]
    records = shop.explain(user, EVERY, **rules).to_records()
    assert {r["item"]: r["rank"] for r in records if r["rank"]} == served["rank"].to_dict()
    for record in records:
        assert (record["rank"] is None) == (record["excluded"] is not None)
        assert record["score"] == pytest.approx(scores[record["item"]], abs=1e-4)
        tenth = record["tenth"] and (record["tenth"]["item"], record["tenth"]["score"])
        assert [tenth] == (list(served["score"].iloc[9:10].items()) or [None])


def test_the_rule_that_leaves_an_item_out_is_named(shop):
    def excluded(**rules):
        return [
            why.excluded for why in shop.explain("ann", ["p0", "p7", "p9"], **rules).explanations
        ]

    assert excluded(filter_seen=False) == [None, "unavailable", None]
    assert excluded(filter_seen=True, deny=["p9"]) == ["seen", "unavailable", "denied"]
    assert excluded(filter_seen=False, allow=["p9"]) == ["denied", "unavailable", None]
    assert excluded(filter_seen=False, cart=["p9"]) == [None, "unavailable", "seen"]
    assert [why.item.id for why in shop.explain("ann", allow=["p9", "p7"]).explanations] == ["p9"]
    assert "nothing to recommend" in str(shop.explain("ann", allow=["p7"]))


def test_the_terms_in_which_an_item_trails_the_tenth(shop):
    *_, tenth, last = (why for why in shop.explain("c3", k=40).explanations if why.rank in (10, 39))
    gaps = {term: value - tenth.terms[term] for term, value in last.terms.items()}
    assert last.trails == pytest.approx({term: x for term, x in gaps.items() if x <= -0.005})
    assert next(iter(last.trails)) == min(gaps, key=gaps.get)


def test_an_item_that_was_not_retrieved_follows_the_served_list(
    shop, set_gates, shortlist, monkeypatch
):
    shortlist(1)
    monkeypatch.setattr("hsrec_geo.counts.terms.reading.Reading.offers", lambda *_: [])
    served = set_gates(shop, trend=-5).recommend("ann")["item"].tolist()
    exact = [item for item in shop.rank(EVERY, "ann")["item"] if item not in [*served, "p7"]]
    explanations = shop.explain("ann", served + exact).explanations
    assert [why.rank for why in explanations] == list(range(1, 40))
    assert explanations[10].why_not.endswith("not among the items retrieved")


def test_an_item_may_be_named_by_its_title(shop):
    titles = ["Heat (1995)", "Emma (1996)", "Emma (1932)", "p1", "C++ [2]"]
    shop.add_items(pd.DataFrame({"item": list("abcde"), "title": titles}))
    named = ["heat", "Emma (1932)", "p1", "RED  t-light mug", "p20", "C++ [2]"]
    found = [why.item.id for why in shop.explain("ann", named).explanations]
    assert found == ["a", "c", "p1", "p20", "e"]
    with pytest.raises(InputError, match=r'names several items.*b is "Emma \(1996\)"; c is'):
        shop.explain("ann", "Emma")
    with pytest.raises(InputError, match=r'unknown item "Hea"\. Titles like it: p0 is .* 16 more'):
        shop.explain("ann", "Hea")
