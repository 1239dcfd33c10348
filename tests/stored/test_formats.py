"""What earlier releases saved, from generated data. Never write these files again."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from hsrec_geo import Recommender, transforms, tune

FORMAT_1, FORMAT_2 = (Path(__file__).parent / f"format-{number}" for number in (1, 2))
USERS = {"users": ["1", "2", "3"]}


@pytest.mark.parametrize(
    ("folder", "asked"),
    [
        (FORMAT_1 / "hsrec", USERS),
        (FORMAT_1 / "hsrec-paper", USERS),
        (FORMAT_2 / "hsrec", USERS),
        (FORMAT_2 / "no-histories", {"histories": {"1": ["f1", "f2"], "2": ["f3"]}}),
    ],
)
def test_a_stored_model_gives_the_same_recommendations(folder, asked):
    expected = pd.read_csv(folder.with_suffix(".csv"), dtype={"user": str})
    found = Recommender.load(folder, device="cpu").recommend(**asked, k=3)
    pd.testing.assert_frame_equal(found[list(expected)], expected, check_dtype=False, atol=1e-4)


@pytest.mark.parametrize("stored", [FORMAT_1, FORMAT_2])
def test_a_stored_checkpoint_resumes(stored, tmp_path):
    saved = Recommender.load(stored / "hsrec")
    checkpoint = shutil.copy(stored / "checkpoint.safetensors", tmp_path)
    more = len(saved.outcome.epochs) + 1
    model = Recommender("hsrec", **saved.settings | {"epochs": more, "device": "cpu"})
    *earlier, latest = model.fit(saved.data, checkpoint=checkpoint, resume=True).outcome.epochs
    assert earlier == saved.outcome.epochs
    assert latest.loss < earlier[0].loss


def test_a_search_of_format_1_goes_on_in_optunas_storage(tmp_path):
    split = transforms.split(Recommender.load(FORMAT_1 / "hsrec").data, "last-event")
    file = Path(shutil.copy(FORMAT_1 / "trials.json", tmp_path))
    saved = json.loads(file.read_text())
    options = {"trials": 3, "settings": saved["settings"], "checkpoint": file}
    search = tune(split, "sasrec", **options)
    assert search.to_dict()["trials"][:-1] == saved["trials"]
    assert "op_code" in json.loads(file.read_text().splitlines()[0])
    assert tune(split, "sasrec", **options) == search
