import json
import sys
from dataclasses import dataclass
from typing import Literal

import pytest
import torch

from hsrec_geo import InputError, Recommender
from hsrec_geo.cli import main
from hsrec_geo.datasets import synthetic
from hsrec_geo.models import EmbeddingConfig, ModelSpec, SequenceModel, State
from hsrec_geo.nn import take_last

SOURCE = """
from dataclasses import dataclass

from hsrec_geo.models import EmbeddingConfig, SequenceModel, State
from hsrec_geo.nn import take_last


@dataclass(frozen=True, kw_only=True)
class Settings(EmbeddingConfig):
    scale: float = 1.0


class Latest(SequenceModel):
    def __init__(self, config: Settings, domain):
        super().__init__(config, domain)

    def encode(self, batch):
        return State(take_last(self.tokens(batch), batch.last) * self.config.scale)
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "my_model.py").write_text(SOURCE)
    synthetic(users=30, items=40, mean_length=6)[0].to_csv(tmp_path / "events.csv", index=False)
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    sys.modules.pop("my_model", None)


def test_a_model_of_ones_own_gets_every_command_but_is_never_imported_unasked(folder, capsys):
    own = ["--model", "my_model:Latest", "-q"]
    settings = ["--set", "scale=3", "--set", "epochs=1"]
    assert main(["evaluate", "events.csv", *own, *settings, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["settings"]["scale"] == 3
    assert main(["train", "events.csv", "--out", "saved", *own, *settings]) == 0

    del sys.modules["my_model"]
    for command in (
        ["recommend", "saved", "--all"],
        ["train", "events.csv", "--from", "saved", "--out", "x"],
    ):
        assert main(command) == 1
        assert "--model module:Class" in capsys.readouterr().err
    assert "my_model" not in sys.modules

    assert main(["recommend", "saved", "--user", "1", *own, "--json"]) == 0
    listed = [row["item"] for row in json.loads(capsys.readouterr().out)]
    loaded = Recommender.load("saved", model=sys.modules["my_model"].Latest)
    assert listed == list(loaded.recommend("1")["item"])


def train_edited(folder, old, new):
    (folder / "my_model.py").write_text(SOURCE.replace(old, new))
    return main(["train", "events.csv", "--out=saved", "--model=my_model:Latest", "--set=epochs=1"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("import dataclass", "import dataclas", "my_model.py, line 2: ImportError"),
        ("= 1.0", "= one", "my_model.py, line 10: NameError"),
        ("= 1.0", "= = 1.0", "(my_model.py, line 10)"),
        ("@dataclass(frozen=True, kw_only=True)", "", "Settings would be ignored"),
        ("config: Settings", "config: 'Absent'", "annotates config with 'Absent'"),
        ("float = 1.0", "tuple = ()", "use bool, int, float, str or a Literal"),
        ("return State", "return ", "must return State(query)"),
        ("batch.last", "None", "shape [2, 3, 6], not [2, 1, 6]"),
        ("batch.last", "batch.length - 1", "shape [2, 1, 6], not [2, 3, 6]"),
    ],
)
def test_a_slip_in_the_file_is_named(folder, capsys, old, new, message):
    assert train_edited(folder, old, new) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("ahead", [True, False])
def test_a_model_that_reads_ahead_is_warned_of(folder, capsys, ahead):
    assert train_edited(folder, "(batch)", "(batch).flip(1)" if ahead else "(batch)") == 0
    assert ("depends on later events" in capsys.readouterr().err) == ahead


def test_lazy_layers_and_annotations_for_type_checkers(typed_shop, tmp_path):
    class Lazy(SequenceModel):
        def __init__(self, config: "EmbeddingConfig", domain: "NotImported"):  # noqa: F821
            super().__init__(config, domain)
            self.output = torch.nn.LazyLinear(self.dim)

        def encode(self, batch):
            return State(self.output(take_last(self.tokens(batch), batch.last)))

    model = Recommender(Lazy, epochs=1).fit(typed_shop)
    model.save(tmp_path)
    assert Recommender.load(tmp_path, model=Lazy).recommend().equals(model.recommend())


def test_text_settings_of_ones_own_stay_as_written():
    @dataclass(frozen=True, kw_only=True)
    class Own(EmbeddingConfig):
        file: str = "Vectors.npy"
        cell: Literal["LSTM", "plain_rnn"] = "LSTM"

    assert (Own().file, Own().cell) == ("Vectors.npy", "LSTM")
    assert (Own(cell="Plain-RNN").cell, Own(device="CPU").device) == ("plain_rnn", "cpu")


def test_settings_come_from_the_nearest_annotated_constructor():
    class Untyped(SequenceModel):
        def __init__(self, config, domain):
            super().__init__(config, domain)

    assert ModelSpec.of(Untyped).config is EmbeddingConfig


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent:Model", "No module named"),
        ("json:Absent", "Absent"),
        ("json:loads", "no subclass"),
        ("src/my_model.py:Latest", "give my_model:Latest"),
    ],
)
def test_a_wrong_name_says_what_is_wrong(name, message):
    with pytest.raises(InputError, match=message):
        Recommender(name)
