import json
import sys

import pytest

from hsrec_geo import InputError, Recommender
from hsrec_geo.cli import main
from hsrec_geo.datasets import synthetic
from hsrec_geo.models import Blueprint, EmbeddingConfig, SequenceModel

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


def test_settings_come_from_the_nearest_annotated_constructor():
    class Untyped(SequenceModel):
        def __init__(self, config, domain):
            super().__init__(config, domain)

    assert Blueprint.of(Untyped).config is EmbeddingConfig


@pytest.mark.parametrize(
    ("name", "message"),
    [("absent:Model", "No module named"), ("json:Absent", "Absent"), ("json:loads", "no subclass")],
)
def test_a_wrong_name_says_what_is_wrong(name, message):
    with pytest.raises(InputError, match=message):
        Recommender(name)
