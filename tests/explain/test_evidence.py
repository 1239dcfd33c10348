"""Every number in a sentence, worked out again from the raw frames."""

import json
import re

import pandas as pd
import pytest

from hsrec_geo import Dataset, Recommender

SPANS = {"hour": "1h", "24 hours": "24h", "7 days": "7D", "30 days": "30D"}


def by_term(why):
    return {reason.term: reason for reason in why.reasons() if reason.term}


def pair_counts(others, source, item):
    first = others[others["item"] == source].groupby("user")["time"].min()
    last = others[others["item"] == item].groupby("user")["time"].max()
    both = first.index.intersection(last.index)
    return len(both), int((last[both] > first[both]).sum())


def trend_of(others, item, now):
    own = others[others["item"] == item]
    if (total := own["user"].nunique()) < 5:
        return "fewer than 5 other people bought it"
    until = f"to {now:%Y-%m-%d %H:%M}"
    for name, span in SPANS.items():
        if (count := own["user"][own["time"] > now - pd.Timedelta(span)].nunique()) >= 5:
            return f"{count} other people bought it in the {name} {until}, and {total} in all"
    return f"fewer than 5 other people bought it in the 30 days {until}, but {total} in all"


def check(report, events, items, now):
    events = events[events["time"] <= now]
    own, others = (events[(events["user"] == report.user.id) == mine] for mine in (True, False))
    titles, kinds = items.set_index("item")["title"], set()
    for why in report.explanations:
        assert why.sentences["trend"] == trend_of(others, why.item.id, now)
        assert sum(reason.contribution for reason in why.reasons()) == pytest.approx(
            why.score, abs=1e-4
        )
        for path in why.paths:
            source, middle = path.nodes[1].id, path.nodes[2].label
            kinds.add(last := path.relations[-1].name)
            if path.term == "people":
                count = pair_counts(others, source, why.item.id)[last == "went on to"]
                assert (path.people, middle) == (count, f"{count} other people")
                assert count >= 5
            else:
                for word in middle.split(", "):
                    assert word in titles[source].lower()
                    assert word in titles[why.item.id].lower()
        for source, sentence in why.choices.items():
            lines = own[own["item"] == source]
            times = f" {count} times" if (count := lines["time"].nunique()) > 1 else ""
            rating = lines["rating"].iloc[-1]
            assert sentence == f"you bought {titles[source]}{times} (rated {rating:g})"
    assert kinds == {"went on to", "interact", "word"}


@pytest.mark.parametrize(("user", "at"), [("ann", None), ("c3", None), ("ann", "2024-11-20 12:00")])
def test_every_number_is_in_the_files(shop, shop_tables, user, at):
    events, items = shop_tables
    now = events["time"].max() if at is None else pd.Timestamp(at)
    check(shop.explain(user, items["item"][::2], at=at), events, items, now)


def test_observed_events_count_at_once_and_after_saving(shop, shop_tables, tmp_path):
    events, items = shop_tables
    now = events["time"].max() + pd.Timedelta(days=2)
    users = ["ann", "c1", "c2", "c3", *(f"new{n}" for n in range(5))]
    fresh = pd.concat(
        pd.DataFrame({"user": users, "item": item, "time": now - pd.Timedelta(minutes=ago)})
        for item, ago in [("p1", 5), ("p39", 0)]
    ).assign(rating=1.5)
    report = shop.observe(fresh).explain("ann", ["p39", "p2", "p3", "p8", "p0"])
    check(report, pd.concat([events, fresh]), items, now)
    assert "8 other people bought it in the hour to" in str(report.explanations[0])
    shop.save(tmp_path)
    again = Recommender.load(tmp_path).explain("ann", "p39").explanations[0]
    assert again.sentences == report.explanations[0].sentences


def test_events_without_a_time_count_as_new(shop):
    shop.observe({f"new{n}": ["p38", "p39"] for n in range(6)})
    (why,) = shop.explain(history=["p38"], item="p39").explanations
    assert why.sentences["trend"].startswith("6 other people bought it in the hour")
    assert "after which 6 other people went on to this" in str(why)


def test_a_repeat_is_counted_over_the_whole_history(shop, shop_tables):
    report = shop.explain("ann", "p0")
    rating = shop_tables[0].query("user == 'ann' and item == 'p0'")["rating"].iloc[-1]
    reasons = by_term(report.explanations[0])
    assert reasons["repeat"].text == (
        f"you bought it 40 times, about every 9 days, last on 2024-12-17 (rated {rating:g})"
    )
    assert reasons["sequence"].text.endswith("(the latest 50 of 120 events)")
    assert (report.events, len(report.history), report.history[-2].rating) == (120, 50, rating)


def test_the_json_adds_up_in_both_ways(shop):
    for record in json.loads(json.dumps(shop.explain("c3").to_records())):
        paths = sum(path["contribution"] for path in record["paths"])
        score = pytest.approx(record["score"], abs=1e-4)
        assert paths + record["repeat"] + record["sequence"] == score
        assert sum(record["terms"].values()) == score


def test_shared_words_are_named_as_pairs_and_may_lower_a_score(shop):
    report = shop.explain(history=["p36"], item="p37")
    (path,) = [path for path in report.explanations[0].paths if path.term == "words"]
    assert path.contribution == pytest.approx(report.explanations[0].terms["words"])
    assert path.contribution < -0.1
    assert path.nodes[2].label in ("grey, t-light", "t-light, grey")


@pytest.mark.parametrize("people", [4, 5])
def test_a_share_that_rests_on_few_people_has_no_count_and_no_past_item(shop, people):
    shop.add_items(pd.DataFrame({"item": ["rare", "rarer"]}))
    shop.observe({f"secret{n}": ["rare", "rarer"] * 3 for n in range(people)})
    report = shop.observe({"me": ["rare", "rare"]}).explain("me", "rarer")
    (why,) = report.explanations
    assert why.terms["people"] > 0.1
    if people == 5:
        assert [(path.people, path.nodes[1].id) for path in why.paths] == [(5, "rare")]
        return
    assert (why.paths, by_term(why)["people"].contribution) == ((), why.terms["people"])
    assert not any(reason.source for reason in why.reasons())
    for shown in (str(report), report.to_html(), json.dumps(report.to_dict())):
        assert "in groups too small to show" in shown
        assert not re.search(r"secret|\b[0-4] other people", shown)


def test_a_model_without_histories_counts_no_one(shop, tmp_path):
    shop.save(tmp_path, histories=False)
    (why,) = Recommender.load(tmp_path).explain(history=["p1"], item="p2").explanations
    assert by_term(why)["people"].contribution == why.terms["people"] > 0
    assert not re.search(r"\d other people", str(why))


def test_a_cart_and_a_requests_own_ratings_are_named(shop):
    history = pd.DataFrame({"item": ["p1"], "rating": [0.5]})
    (why,) = shop.explain(history=history, cart=["p2"], item="p3").explanations
    assert why.choices == {
        "p1": "you bought red Hanging Heart jug (rated 0.5)",
        "p2": "your cart holds red Hanging Heart tray",
    }


def test_a_cold_users_rare_item_is_not_called_popular(shop):
    report = shop.add_items(pd.DataFrame({"item": ["rare"]})).explain("nobody", "rare")
    assert report.fallback
    assert str(report).splitlines()[:2] == [
        "User nobody has no usable history, so popular items come first.",
        "rare: rank 40, score 0.00",
    ]


def test_a_view_is_not_called_a_choice_and_an_order_has_no_dates(set_gates):
    rows = [(f"u{n}", item, "purchase") for n in range(6) for item in "abcb"]
    rows += [("me", "a", "view"), ("me", "a", "view"), ("me", "c", "purchase"), ("v", "b", "view")]
    data = Dataset.from_frames(
        pd.DataFrame(rows, columns=["user", "item", "event_type"]), target="purchase"
    )
    model = set_gates(Recommender(dim=8, epochs=1).fit(data), people=1, repeat=1, trend=1)
    b, c = model.explain("me", ["b", "c"]).explanations
    assert b.choices["a"] == 'your history has a as "view" 2 times'
    assert b.sentences["trend"] == "6 other people bought it"
    assert c.sentences["repeat"] == "you bought it once"
