"""What earlier releases saved, from generated data. Never write these files again."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from hsrec_geo import Recommender, transforms, tune

FORMAT_1 = Path(__file__).parent / "format-1"


@pytest.mark.parametrize("name", ["hsrec", "hsrec-paper"])
def test_a_model_of_format_1_gives_the_same_recommendations(name):
    expected = pd.read_csv(FORMAT_1 / f"{name}.csv", dtype={"user": str})
    found = Recommender.load(FORMAT_1 / name, device="cpu").recommend(["1", "2", "3"], k=3)
    pd.testing.assert_frame_equal(found[list(expected)], expected, check_dtype=False, atol=1e-4)


def test_a_checkpoint_of_format_1_resumes(tmp_path):
    saved = Recommender.load(FORMAT_1 / "hsrec")
    checkpoint = shutil.copy(FORMAT_1 / "checkpoint.safetensors", tmp_path)
    model = Recommender("hsrec", **saved.settings | {"epochs": 4, "device": "cpu"})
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
