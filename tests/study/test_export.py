import pandas as pd
import pytest
import torch

from hsrec_geo import Dataset, InputError, Recommender
from hsrec_geo.study import export_evaluation

PARTS = ("train", "valid", "test")
ODD_IDS = ["007", "7", "NA", "1e5", "=1+1", 'a,"b"', "é;\tx"]


def export(split, folder, **settings):
    model = Recommender("popular", **settings).fit(split)
    export_evaluation(model, split, folder)
    return model


def read(folder, name):
    return pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False)


def shop(clock, by=None):
    """Users with odd ids, who view and buy in steps of two events."""
    rows = [
        (
            user,
            [*ODD_IDS, *"abcdefghijklmnop"][(3 * u + n) % 23],
            "buy" if n % 5 else "view",
            n // 2,
        )
        for u, user in enumerate(ODD_IDS)
        for n in range(3 + 3 * u)
    ]
    log = pd.DataFrame(rows, columns=["user", "item", "event", "step"]).assign(stars=3.5)
    log = log.sort_values(by, kind="stable") if by else log
    step = log.pop("step")
    clocks = {
        "nanoseconds": {"time": 1_700_000_000 * 10**9 + step},
        "small": {"time": step},
        "orders": {"order": step},
        "none": {},
    }
    return Dataset.from_frames(log.assign(**clocks[clock]), target="buy")


@pytest.mark.parametrize("clock", ["nanoseconds", "small", "orders", "none"])
@pytest.mark.parametrize("name", ["last-step", "last-event", "80-10-10"])
def test_the_files_read_back_into_the_same_split(tmp_path, monkeypatch, clock, name):
    monkeypatch.setattr("hsrec_geo.study.export._BLOCK_ROWS", 100)
    split = shop(clock).split(name)
    model = export(split, tmp_path)
    again = Dataset.from_splits(*(tmp_path / f"{p}.csv" for p in PARTS), target="buy").split()
    assert (again.data.users, again.data.items) == (split.data.users, split.data.items)
    for field in ("user", "item", "step", "kind", "rating", *["time"] * split.data.timed):
        assert torch.equal(*(getattr(own.data.interactions, field) for own in (split, again)))
    assert all(torch.equal(getattr(split, part), getattr(again, part)) for part in PARTS)
    figures = Recommender("popular").fit(again).evaluate(again)
    assert figures["test"] == model.evaluate(split)["test"]


def test_a_global_time_split_reads_back_with_what_it_skips(split, tmp_path):
    split = split.data.split("global-time")
    model = Recommender("popular").fit(split)
    export_evaluation(model, split, tmp_path)
    sizes = [len(read(tmp_path, name)) for name in (*PARTS, "rest")]
    assert (sum(sizes), sizes[3] > 0) == (len(split.train), True)
    files = (tmp_path / f"{name}.csv" for name in PARTS)
    again = Dataset.from_splits(*files, target=split.data.schema.target).split()
    for part in PARTS:
        assert getattr(again, part).equal(getattr(split, part))


@pytest.mark.parametrize("clock", ["nanoseconds", "small", "orders", "none"])
def test_a_global_time_split_reads_back_from_all_events(tmp_path, clock):
    split = shop(clock, by="step").split("global-time")
    model = export(split, tmp_path)
    assert len(read(tmp_path, "rest"))
    again = Dataset.from_files(tmp_path / "all.csv", target="buy").split("global-time")
    assert all(torch.equal(getattr(split, part), getattr(again, part)) for part in PARTS)
    found, expected = Recommender("popular").fit(again).evaluate(again), model.evaluate(split)
    assert (found["valid"], found["test"]) == (expected["valid"], expected["test"])


def test_the_ranks_follow_from_the_other_files(split, tmp_path):
    figures = export(split, tmp_path, seed=5).evaluate(split)
    train, valid, negatives, ranks = (
        read(tmp_path, name) for name in ("train", "valid", "negatives", "ranks")
    )
    score = train["item"].value_counts().reindex(split.data.items.ids(), fill_value=0)
    for user, item, part, sampled, full in ranks.itertuples(index=False):
        history = train if part == "valid" else pd.concat([train, valid])
        rivals = negatives["item"][(negatives["user"] == user) & (negatives["part"] == part)]
        assert int(sampled) == 1 + (score[rivals] >= score[item]).sum()
        unseen = score.drop(history["item"][history["user"] == user])
        assert int(full) == (unseen >= score[item]).sum()
    for part, own in ranks.groupby("part"):
        assert len(own) == figures[part]["users"]
        hits = own["sampled_rank"].astype(int) <= 20
        assert hits.mean() == pytest.approx(figures[part]["sampled"]["hr@20"])


def test_a_filtered_target_has_no_rank_and_a_formula_one_warning(tmp_path, caplog):
    log = pd.DataFrame({"user": "=A1", "item": list("abca"), "time": [1, 2, 3, 4]})
    export(Dataset.from_frames(log).split(), tmp_path, filter_seen=True)
    assert read(tmp_path, "ranks").values.tolist() == [
        ["=A1", "c", "valid", "1", "1"],
        ["=A1", "a", "test", "", ""],
    ]
    assert caplog.text.count("as formulas") == 1


@pytest.mark.parametrize("name", ["train.csv", "ranks.csv", "export.json"])
def test_only_an_untouched_export_is_replaced(split, tmp_path, name):
    export(split, tmp_path)
    export(split, tmp_path, seed=1)
    with (tmp_path / name).open("a") as file:
        file.write("mine\n")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(InputError, match=f"{name} exists .* left alone"):
        export(split, tmp_path, seed=2)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
