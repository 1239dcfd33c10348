import pandas as pd
import pytest

from hsrec_geo import InputError, Recommender
from hsrec_geo.sampler import walks
from hsrec_geo.store import read_folder, write_folder


def test_a_folder_holds_only_tensors_tables_and_json(shared, tmp_path):
    shared.save(tmp_path)
    suffixes = {file.suffix for file in tmp_path.iterdir() if file.stat().st_size}
    assert suffixes == {".json", ".parquet", ".safetensors"}


def test_scores_do_not_depend_on_the_compiled_walk(shared, tmp_path, monkeypatch):
    shared.save(tmp_path)
    monkeypatch.setattr(walks, "NATIVE", not walks.NATIVE)
    loaded = Recommender.load(tmp_path, device="cpu")
    pd.testing.assert_frame_equal(loaded.recommend(), shared.recommend(), check_exact=True)


def test_a_model_from_a_gpu_loads_and_trains_on_without_one(shared, tmp_path):
    shared.save(tmp_path)
    contents = read_folder(tmp_path)
    contents.meta["config"]["device"] = "cuda:7"
    write_folder(tmp_path, contents)
    assert Recommender.load(tmp_path, device="cpu").update(epochs=1).model.device.type == "cpu"


def test_weights_that_do_not_fit_are_refused_clearly(shared, tmp_path):
    shared.save(tmp_path)
    contents = read_folder(tmp_path)
    del contents.tensors["popularity"]
    write_folder(tmp_path, contents)
    with pytest.raises(InputError, match="cannot rebuild it"):
        Recommender.load(tmp_path)
