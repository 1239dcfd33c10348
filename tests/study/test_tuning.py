import sys
from dataclasses import asdict, fields, replace

import optuna
import pytest
import torch
from optuna.storages.journal import JournalFileBackend, JournalStorage

from hsrec_geo import InputError, Recommender, tune
from hsrec_geo.models import MODELS, configure
from hsrec_geo.study import Trial
from hsrec_geo.study.proposer import propose
from hsrec_geo.study.trials import Interval, space_of

FIXED = {"dim": 8, "epochs": 1, "max_length": 8}


@pytest.fixture(scope="module")
def search(split):
    return tune(split, "sasrec", trials=3, settings=FIXED)


def test_the_first_trial_is_the_defaults_and_the_best_can_be_repeated(search, split):
    def judge(settings):
        result = Recommender("sasrec", **settings).fit(split).evaluate(split)
        return result["settings"], result["valid"]["full"]["ndcg@10"]

    first, (defaults, ndcg) = search.trials[0], judge(FIXED)
    assert (first.settings.items() <= defaults.items(), first.ndcg) == (True, ndcg)
    assert judge(search.settings)[1] == search.table()["ndcg@10"].max() > 0
    assert search.table()["learning_rate"].is_unique
    assert not FIXED.keys() & set(search.table())


def test_test_events_have_no_effect(search, split):
    events = split.data.interactions
    other = torch.where(split.test, (events.item + 7) % len(split.data.items), events.item)
    changed = replace(split, data=split.data.rebuild(replace(events, item=other)))
    assert tune(changed, "sasrec", trials=3, settings=FIXED) == search


def test_a_stopped_search_goes_on_to_the_same_end(search, split, fits, tmp_path):
    options = {"trials": 3, "settings": FIXED, "checkpoint": tmp_path / "new" / "search.json"}
    fits.faults[3] = KeyboardInterrupt
    stopped = tune(split, "sasrec", **options)
    assert (stopped.interrupted, stopped.trials) == (True, search.trials[:2])
    assert (tune(split, "sasrec", **options), len(fits)) == (search, 4)
    with pytest.raises(InputError, match="differs in its model and data"):
        tune(split.data.split("global-time"), "hsrec", **options)


def journal(path):
    return JournalStorage(JournalFileBackend(str(path)))


def test_optuna_reads_the_checkpoint_and_a_study_added_to_it_is_safe(search, split, tmp_path):
    options = {"trials": 3, "settings": FIXED, "checkpoint": tmp_path / "search.json"}
    (tmp_path / ".search.json.partial").write_text('{"op_code": 0, "what a kill le')
    tune(split, "sasrec", **options)
    assert [file.name for file in tmp_path.iterdir()] == ["search.json"]
    study = optuna.load_study(study_name="hsrec-geo", storage=journal(options["checkpoint"]))
    assert [trial.value for trial in study.trials] == [trial.ndcg for trial in search.trials]
    assert study.trials[-1].params == search.trials[-1].settings
    optuna.create_study(storage=journal(options["checkpoint"]))
    with pytest.raises(InputError, match="left alone"):
        tune(split, "sasrec", **options)


@pytest.mark.parametrize(
    "content",
    [
        b'{"trials": []}',
        b'{"trials": []}\n',
        b"a,b\n1,2\n",
        b"7\n",
        b"\xff\n\xfe",
        b'{"op_code": 99}\n',
    ],
)
def test_another_file_is_no_checkpoint(split, fits, write, content):
    with pytest.raises(InputError, match="left alone"):
        tune(split, checkpoint=write(content, "mine.json"))
    assert not fits


def test_a_trial_that_diverges_does_not_end_the_search(split, fits, tmp_path):
    fits.faults[2] = FloatingPointError("not finite")
    tune(split, "sasrec", trials=2, settings=FIXED, checkpoint=tmp_path / "file")
    trials = tune(split, "sasrec", trials=3, settings=FIXED, checkpoint=tmp_path / "file").trials
    assert [trial.ndcg is None for trial in trials] == [False, True, False]


@pytest.mark.parametrize("name", MODELS)
def test_the_space_fits_every_model(name):
    space = space_of(name, {})
    assert "learning_rate" in space
    assert space.keys() <= {field.name for field in fields(MODELS[name][1])}
    settings = propose(space, [], seed=0)
    assert settings.items() <= asdict(configure(name, **settings)).items()


def test_fixed_settings_narrow_the_space():
    assert space_of("sasrec", {"dim": 6})["heads"] == (1, 2)
    assert "heads" not in space_of("sasrec", {"dim": 5})


def test_a_model_that_reads_no_sequence_has_no_length_to_search():
    assert space_of("sasrec", {}).keys() - space_of("bpr", {}).keys() >= {"max_length", "heads"}


def test_proposals_close_in_on_a_peak_from_a_default_outside_the_space():
    space, trials = {"x": Interval(0.0, 1.0)}, [Trial({"x": 5.0}, 0.0)]
    for _ in range(25):
        x = propose(space, trials, seed=0)["x"]
        trials.append(Trial({"x": x}, 1 - abs(x - 0.8)))
    assert sum(trial.ndcg for trial in trials[-10:]) / 10 > 0.8, "chance gives .66"


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("popular", {}, "nothing to tune"),
        ("sasrec", {"trials": 0}, "trials must be"),
        (
            "sasrec",
            {"settings": dict.fromkeys(space_of("sasrec", {}), 1) | {"dropout": 0}},
            "nothing is left",
        ),
    ],
)
def test_refusals(split, model, options, message):
    with pytest.raises(InputError, match=message):
        tune(split, model, **options)


def test_the_missing_extra_is_named(split, monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    monkeypatch.delitem(sys.modules, "hsrec_geo.study.proposer")
    with pytest.raises(InputError, match="pip install optuna"):
        tune(split)
