import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from hsrec_geo import Dataset, InputError, Recommender, compare
from hsrec_geo.models import EASEConfig
from hsrec_geo.study import lineup
from hsrec_geo.study.lineup import line_up, suitable_baselines
from hsrec_geo.train.progress import ProgressBar

TINY = {"dim": 8, "epochs": 1, "max_length": 8}


@pytest.fixture(scope="module")
def result(split):
    return compare(split, ["sasrec", "popular"], settings=TINY | {"seed": 3}, seeds=2)


@pytest.fixture(scope="module")
def alone(split):
    return {
        "sasrec": [Recommender("sasrec", **TINY, seed=seed).fit(split) for seed in (3, 4)],
        "popular": [Recommender("popular", seed=seed).fit(split) for seed in (3, 4)],
    }


def test_the_table_holds_the_means_of_what_evaluate_gives(result, alone, split):
    assert result.table().shape == (2, 8)
    assert list(result.table().index) == ["sasrec", "popular"]
    tests = {name: [m.evaluate(split)["test"] for m in models] for name, models in alone.items()}
    for row in result.figures.itertuples():
        figures = [test[row.protocol][row.metric] for test in tests[row.model]]
        assert (row.mean, row.sd) == pytest.approx((np.mean(figures), np.std(figures, ddof=1)))
    assert (result.table("best") == (result.table() == result.table().max())).all(axis=None)


def test_users_are_paired_and_seeds_averaged(result, alone, tables):
    last = tables[0].groupby("user").tail(1)

    def gains(model):
        rank = last.merge(model.recommend(k=10), "left", ["user", "item"])["rank"]
        return (1 / np.log2(rank + 1)).fillna(0)

    # Popular items tie, so their served order is not their rank.
    popular = result.runs["popular"][0].by_user["full"]["ndcg@10"].numpy()
    sasrec = sum(map(gains, alone["sasrec"])).set_axis(last["user"]).sort_index() / 2
    expected = stats.ttest_rel(sasrec, popular).pvalue
    assert sorted(result.table("p")["full", "ndcg@10"]) == pytest.approx([expected, 1])


def test_one_model_and_one_seed_still_make_json(split):
    document = compare(split.data, "popular").to_dict()
    assert json.loads(json.dumps(document, allow_nan=False)) == document
    assert (document["split"], document["seeds"]) == ("global-time", [0])
    assert {(row["best"], row["p"], row["sd"]) for row in document["figures"]} == {(True, 1, None)}


def test_by_default_hsrec_meets_the_baselines_and_gets_a_verdict(judged, result):
    assert " ".join(judged.runs) == "hsrec trending frequency itemknn ease transitions tifuknn sknn"
    ndcg, document = judged.table()["full", "ndcg@10"], judged.to_dict()
    verdict = document["verdict"]
    assert (verdict["outcome"], verdict["baseline"]) == ("worse", ndcg.idxmax())
    assert (verdict["ndcg"], verdict["baseline_ndcg"]) == pytest.approx((ndcg["hsrec"], ndcg.max()))
    assert repr(judged).endswith(verdict["text"])
    assert json.loads(json.dumps(document, allow_nan=False)) == document
    assert result.to_dict()["verdict"] is None


def test_the_breakdown_holds_what_evaluate_gives_with_its_intervals(judged):
    assert set(judged.breakdown["targets"]) == {"all", "repeats", "new"}
    for row in judged.breakdown.itertuples():
        test = judged.runs[row.model][0].result["test"]
        own = test.get(row.targets, test)
        mean, error = own[row.protocol][row.metric], own[row.protocol].get(f"{row.metric}_se", 0)
        ends = (
            [np.nan] * 2 if error < 1e-9 else stats.t.interval(0.95, own["users"] - 1, mean, error)
        )
        assert [row.mean, row.low, row.high] == pytest.approx(
            [mean, *np.clip(ends, 0, 1)], nan_ok=True
        )


def test_the_prefixes_of_a_session_count_as_one_user(tables):
    (run,) = compare(Dataset.from_frames(tables[0]).split("sessions"), "popular").runs["popular"]
    ndcg, test = run.by_user["full"]["ndcg@10"], run.result["test"]
    assert len(ndcg) <= 4 < test["users"]
    assert float(ndcg.mean()) == pytest.approx(test["full"]["ndcg@10"])


@pytest.mark.parametrize(
    ("length", "basket", "items", "timed", "expected"),
    [
        (3, 1, 10, True, "trending itemknn ease transitions sknn"),
        (8, 1, 10, False, "popular itemknn ease transitions tifuknn sknn"),
        (60, 1, 10, True, "trending frequency itemknn ease transitions tifuknn"),
        (60, 3, 100, True, "trending itemknn transitions tifuknn sknn"),
    ],
)
def test_the_baselines_follow_from_the_data(monkeypatch, length, basket, items, timed, expected):
    monkeypatch.setattr(EASEConfig, "max_items", 10)
    user, place = np.divmod(np.arange(20 * length), length)
    events = pd.DataFrame(
        {"user": user, "item": (7 * user + place) % items, "time": place // basket}
    )
    split = Dataset.from_frames(events if timed else events[["user", "item"]]).split("last-step")
    assert " ".join(suitable_baselines(split)) == expected
    monkeypatch.setattr(lineup, "MOST_USERS", 19)
    assert "tifuknn" not in suitable_baselines(split)


def test_a_setting_goes_to_those_that_have_it_and_a_models_own_wins():
    settings = {"hsrec-paper.dim": 4, "dim": 8, "num_paths": 3, "epochs": 2}
    assert line_up(["hsrec-paper", "sasrec", "popular"], settings) == {
        "hsrec-paper": {"dim": 4, "num_paths": 3, "epochs": 2},
        "sasrec": {"dim": 8, "epochs": 2},
        "popular": {"epochs": 2},
    }


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ("", {}, "no model"),
        ("popular sasrek", {}, "did you mean 'sasrec'"),
        ("popular sasrec popular", {}, "popular is named twice"),
        ("popular sasrec", {"seeds": 0}, "seeds must be"),
        ("popular", {"settings": {"dim": 8}}, "unknown setting 'dim'"),
        ("popular sasrec", {"settings": {"dimm": 8}}, "did you mean 'dim'"),
        ("sasrec popular", {"settings": {"popular.dim": 8}}, "popular: unknown setting"),
        ("popular", {"settings": {"sasrec.dim": 8}}, "none of the models"),
        ("popular sasrec", {"settings": {"sasrec.seed": 1}}, "other negatives"),
        ("popular sasrec", {"settings": {"sasrec.device": "tpu"}}, "sasrec: setting device"),
        ("popular hsrec", {"settings": {"heads": 3}}, "hsrec: setting dim .64. must be a multiple"),
        ("popular", {"settings": {"seed": 2**32 - 1}, "seeds": 2}, "seed must be"),
    ],
)
def test_a_mistake_is_found_before_anything_trains(split, fits, models, options, message):
    with pytest.raises(InputError, match=message):
        compare(split, models.split(), **options)
    assert not fits


def test_a_model_that_diverges_is_left_out(split, fits, caplog):
    fits.faults[1] = FloatingPointError("not finite")
    result = compare(split, ["sasrec", "popular"])
    assert (list(result.runs), result.unfinished) == (["popular"], ["sasrec"])
    assert "sasrec is left out: not finite" in caplog.text


def test_ctrl_c_keeps_only_whole_runs(split, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(ProgressBar, "epoch", interrupt)
    result = compare(split, ["popular", "sasrec", "hsrec"], settings=TINY)
    assert (result.unfinished, result.interrupted) == (["sasrec", "hsrec"], True)
    with pytest.raises(KeyboardInterrupt):
        compare(split, ["sasrec", "popular"], settings=TINY)


def test_repeats_that_count_as_misses_are_reported_once(shop, caplog):
    compare(shop, ["popular", "trending"], settings={"filter_seen": True, "refit": True}, seeds=2)
    assert caplog.text.count("count as misses") == 1
