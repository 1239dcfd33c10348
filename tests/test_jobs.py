"""Generated shops and news sites whose right answers are known."""

import copy

import numpy as np
import pandas as pd
import pytest

from hsrec_geo import Dataset, InputError, Recommender
from hsrec_geo.cli import main

START, HOUR, DAY = 1_700_000_000, 3_600, 86_400
TINY = {"dim": 16, "max_length": 8, "epochs": 3, "device": "cpu"}
COLUMNS = ["user", "item", "time"]


def fit(rows, split=None, **settings):
    data = Dataset.from_frames(pd.DataFrame(rows, columns=COLUMNS))
    return Recommender(**TINY | settings).fit(data.split(split) if split else data)


def best(model, *args, k=1, **request):
    return model.recommend(*args, k=k, **request)["item"].tolist()


@pytest.fixture(scope="module")
def orders():
    """Each customer buys their own staple every time, and a pair such as `cup7` and `saucer7`."""
    rng = np.random.default_rng(0)
    return [
        (f"u{user}", item, START + week * 7 * DAY + user * HOUR)
        for user in range(60)
        for week, pair in enumerate(rng.integers(12, size=10))
        for item in (f"staple{user}", f"cup{pair}", f"saucer{pair}")
    ]


@pytest.fixture(scope="module")
def trained(orders):
    return fit(orders)


@pytest.fixture
def shop(trained):
    return copy.deepcopy(trained)


def test_the_next_basket_begins_with_the_staple(shop):
    users = [f"u{user}" for user in range(60)]
    assert best(shop, users) == [f"staple{user}" for user in range(60)]


def test_a_cart_is_completed_and_left_out(shop, tmp_path, capsys):
    assert best(shop, "u3", cart=["staple3", "cup7"]) == best(shop, cart=["cup7"]) == ["saucer7"]
    assert best(shop, cart={"u3": ["staple3", "cup1"], "new": ["cup2"]}) == ["saucer1", "saucer2"]
    assert "cup7" not in best(shop, "u3", cart=["cup7"], k=100)
    assert "cup7" in set(shop.rank(["cup7"], "u3", cart=["cup7"])["item"])
    shop.save(tmp_path / "m")
    (cart := tmp_path / "cart.txt").write_text("cup7\n")
    assert (
        main(["recommend", str(tmp_path / "m"), "--cart", str(cart), "-k1", "--at=2024-03-01"]) == 0
    )
    assert "saucer7" in capsys.readouterr().out


@pytest.mark.parametrize("saved", [False, True])
def test_later_events_change_no_score(shop, orders, tmp_path, saved):
    newest, users = max(row[2] for row in orders), ["u1", "u2", "nobody"]
    moments = newest, newest - 20 * DAY
    before = [shop.recommend(users, 100, at=at) for at in moments]
    assert shop.recommend(users, 100).equals(before[0])
    later = [
        (user, item, newest + 1) for user in ("u1", "u9", "new") for item in ("cup1", "staple2")
    ]
    shop.observe(pd.DataFrame(later, columns=COLUMNS)).save(tmp_path)
    shop = Recommender.load(tmp_path) if saved else shop
    for at, expected in zip(moments, before, strict=True):
        pd.testing.assert_frame_equal(shop.recommend(users, 100, at=at), expected, atol=1e-5)
    assert not shop.recommend(users, 100).equals(before[0])


def test_logged_events_after_the_request_change_no_score_either(shop):
    at = START + 30 * DAY
    before, events = shop.recommend("u1", 100, at=at), shop.data.interactions
    events.item[events.time > at * 10**9] = 0
    changed = copy.deepcopy(shop).forget("nobody")
    pd.testing.assert_frame_equal(changed.recommend("u1", 100, at=at), before, atol=1e-4)


@pytest.mark.parametrize(
    "at", ["2024-01-20", "20 Jan 2024", 1_705_708_800, "2024-01-20T01:00+01:00"]
)
def test_a_time_may_be_written_as_in_a_log(trained, at):
    assert trained.recommend("u1", at=at).equals(
        trained.recommend("u1", at=pd.Timestamp(2024, 1, 20))
    )


def test_what_is_no_time_is_refused(trained):
    for at, message in (
        ("soon", "soon"),
        ("01/02/2024", "day or the month"),
        ("2024-13-01", "no time"),
    ):
        with pytest.raises(InputError, match=message):
            trained.recommend("u1", at=at)
    untimed = Dataset.from_frames(pd.DataFrame({"user": "u", "item": ["a", "b"]}))
    with pytest.raises(InputError, match="no times"):
        Recommender("popular").fit(untimed).recommend("u", at="2024-01-01")


def test_observe_moves_the_counts_and_forget_takes_them_back(shop):
    def term(name):
        return shop.explain(history=["staple1"], item="staple2").explanations[0].terms[name]

    before, crowd = (term("people"), term("trend")), [f"new{n}" for n in range(20)]
    shop.observe(dict.fromkeys(crowd, ("staple1", "staple2")))
    assert before[0] == 0 != term("people")
    assert before[1] != pytest.approx(term("trend"), abs=1e-3)
    shop.forget(crowd)
    assert (term("people"), term("trend")) == pytest.approx(before, abs=1e-5)


def test_many_observed_events_are_counted_anew_to_the_same_scores(shop, monkeypatch):
    other, crowd = copy.deepcopy(shop), {f"new{n}": ["cup1", "staple2"] for n in range(20)}
    live = shop.observe(crowd).recommend("nobody")
    monkeypatch.setattr("hsrec_geo.serving.histories._MOST_LIVE", 5)
    pd.testing.assert_frame_equal(other.observe(crowd).recommend("nobody"), live, atol=1e-3)
    assert not other.trained.histories.counts.events.size


@pytest.fixture(scope="module")
def clicks():
    """A story comes out every hour, and nearly all clicks go to the newest."""
    rng = np.random.default_rng(0)
    times = np.sort(rng.integers(60 * HOUR, size=2_400))
    stories = np.maximum(times // HOUR + 1 - rng.geometric(0.8, len(times)), 0)
    users = rng.integers(900, size=len(times))
    return [(f"r{u}", f"s{s}", START + t) for u, s, t in zip(users, stories, times, strict=True)]


def test_readers_and_strangers_get_what_is_read_now(clicks):
    site, latest = fit(clicks, filter_seen=False), clicks[-1][2]
    assert best(site, ["r1", "nobody"]) == ["s59"] * 2
    assert best(site, ["r1", "nobody"], at=START + 30.9 * HOUR) == ["s30"] * 2
    rush = [(f"new{n}", "story", latest + HOUR + n) for n in range(30)]
    site.add_items(pd.DataFrame({"item": ["story"]})).observe(pd.DataFrame(rush, columns=COLUMNS))
    assert best(site, ["r1", "nobody"]) == ["story"] * 2


def test_the_default_test_follows_straight_on_what_was_learned(clicks):
    split = Dataset.from_frames(pd.DataFrame(clicks, columns=COLUMNS)).split()
    model, time = Recommender(**TINY).fit(split), split.data.interactions.time
    assert time[split.train].max() < time[split.valid].min() < time[split.valid].max()
    assert model.model.popularity.sum() == (time < time[split.test].min()).sum()
    result = model.evaluate(split)
    assert result["valid"] == model.outcome.validation
    assert result["test"]["full"]["ndcg@10"] > 0.6  # of stories that no weight has learned


@pytest.mark.parametrize("split", ["global-time", "last-event"])
def test_on_random_targets_no_term_is_worth_anything(split):
    rng = np.random.default_rng(0)
    rows = np.column_stack([rng.integers(high, size=6_000) for high in (600, 200, 100 * DAY)])
    data = Dataset.from_frames(pd.DataFrame(rows + np.array([0, 0, START]), columns=COLUMNS)).split(
        split
    )
    test = Recommender(**TINY, filter_seen=False).fit(data).evaluate(data)["test"]
    error = (0.05 * 0.95 / test["users"]) ** 0.5
    assert test["full"]["hr@10"] == pytest.approx(10 / 200, abs=3 * error)


def test_titles_in_the_log_join_a_new_item_to_old_ones():
    rng = np.random.default_rng(0)
    theme = rng.integers(30, size=300)
    item = theme.repeat(5) * 20 + rng.integers(20, size=1_500)
    log = pd.DataFrame(
        {
            "user": np.arange(1_500) // 5,
            "item": item,
            "time": START + rng.integers(99 * DAY, size=1_500),
        }
    )
    log["description"] = [f"Theme{n // 20} thing {n}" for n in item]
    model = Recommender(**TINY).fit(Dataset.from_frames(log))
    model.add_items(
        pd.DataFrame({"item": ["like", "unlike"], "title": ["Theme0 lamp", "Other lamp"]})
    )
    like, unlike = model.explain(
        history=log["item"][item < 20][:2], item=["like", "unlike"]
    ).explanations
    assert like.terms["words"] > 0 == unlike.terms["words"]


def test_retrieval_gives_the_best_of_the_exact_scores_and_full_lists(shop, shortlist):
    exact = shop.recommend(["u1", "u2"], 5)
    shortlist(5)
    pd.testing.assert_frame_equal(shop.recommend(["u1", "u2"], 5), exact, atol=1e-4)
    ranked = shop.rank(shop.data.items.ids(), "u1")
    pd.testing.assert_frame_equal(shop.recommend("u1", 84)[["score"]], ranked[["score"]], atol=1e-4)


def test_a_dozen_customers_get_what_they_buy_most():
    rng = np.random.default_rng(0)
    rows = [
        (f"u{user}", item, START + week * 7 * DAY + user * HOUR)
        for user in range(12)
        for week in range(4)
        for item in (f"staple{user}", *(f"other{n}" for n in rng.integers(900, size=4)))
    ]
    assert best(fit(rows), [f"u{n}" for n in range(12)]) == [f"staple{n}" for n in range(12)]
