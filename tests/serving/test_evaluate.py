import numpy as np
import pandas as pd
import pytest

from hsrec_geo import Dataset, InputError, Recommender


@pytest.fixture(scope="module")
def split(data):
    return data.split("last-event")


@pytest.fixture(scope="module")
def judged(fit, split):
    return fit(on=split)


def test_the_served_lists_are_those_that_were_evaluated(judged, split, events):
    hits = judged.recommend(k=10).merge(events.groupby("user").tail(1), on=["user", "item"])
    figures = judged.evaluate(split)["test"]
    assert len(hits) > 10
    assert figures["full"]["hr@10"] == pytest.approx(len(hits) / figures["users"])
    gain = (1 / np.log2(hits["rank"] + 1)).sum()
    assert figures["full"]["ndcg@10"] == pytest.approx(gain / figures["users"])


def test_a_saved_model_is_judged_alike(judged, split, tmp_path):
    judged.save(tmp_path, histories=False)
    assert Recommender.load(tmp_path, device="cpu").evaluate(split) == judged.evaluate(split)


def test_events_that_were_trained_on_cannot_be_tested_on(shared, judged, data, split, tmp_path):
    shared.save(tmp_path)
    for model in (shared, Recommender.load(tmp_path)):
        with pytest.raises(InputError, match="was trained on"):
            model.evaluate(split)
    with pytest.raises(InputError, match="was trained on"):
        judged.evaluate(data.split("global-time"))


def test_tied_events_leak_only_if_they_were_learned():
    log = pd.DataFrame({"user": "a", "item": list("abcdefg"), "time": [1, 2, 3, 4, 4, 4, 4]})
    data = Dataset.from_frames(log)
    model = Recommender("popular").fit(data.split("last-event"))
    assert model.evaluate(data.split("last-event"))["test"]["users"] == 1
    with pytest.raises(InputError, match="trained on 3 of"):
        model.evaluate(data.split("last-step"))


@pytest.mark.parametrize("what", ["user", "item"])
def test_a_split_with_other_numbers_is_refused(judged, tables, what):
    events, facts, films = tables
    other = pd.concat([events, events[:1].assign(**{what: "0"})])
    with pytest.raises(InputError, match=f"{what}s are not those"):
        judged.evaluate(Dataset.from_frames(other, facts, films).split("last-event"))


def test_a_repeated_target_is_never_silently_a_miss(warned):
    log = pd.DataFrame({"user": "u", "item": list("aaba"), "time": [1, 2, 3, 4]})
    split = Dataset.from_frames(log).split("last-step")
    kept = Recommender("popular", filter_seen=False).fit(split).evaluate(split)["test"]
    assert (kept["full"]["hr@10"], warned()) == (1, [])
    dropped = Recommender("popular", filter_seen=True).fit(split).evaluate(split)["test"]
    assert (dropped["full"]["hr@10"], dropped["filtered_targets"]) == (0, 1)
    (warning,) = warned()
    assert warning.startswith("1 of 1 held-out")
    assert "filter_seen" in warning


@pytest.mark.parametrize("histories", [True, False])
def test_a_model_that_read_the_same_rows_without_times_is_refused(events, tmp_path, histories):
    untimed = Dataset.from_frames(events, time_column="")
    Recommender("popular").fit(untimed).save(tmp_path, histories=histories)
    with pytest.raises(InputError, match="held-out events"):
        Recommender.load(tmp_path).evaluate(Dataset.from_frames(events).split("last-step"))
