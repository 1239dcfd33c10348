"""What goes wrong while something is written ends in a message, and nothing is lost."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from hsrec_geo import Dataset, InputError, Recommender
from hsrec_geo.cli import main
from hsrec_geo.datasets import synthetic
from hsrec_geo.serving import write_page
from hsrec_geo.store.files import claimed
from hsrec_geo.train import Objective
from hsrec_geo.train.progress import ProgressBar

TINY = {"dim": 8, "max_length": 8, "epochs": 3, "patience": 9, "refit": False, "device": "cpu"}
DATA = "events.csv --model sasrec " + " ".join(f"--set {key}={x}" for key, x in TINY.items())
TRAIN = f"train {DATA} --set seed=1 --out model"
TUNE = f"tune {DATA} --set epochs=1 --checkpoint out/search.json"
WRITERS = {
    "recommend model --all --out out/all.parquet": "out/all.parquet",
    "recommend model --all --out out/best.csv": "out/best.csv",
    "explain model --user 1 --html out/why.html": "out/why.html",
    "export model --out out": "out/user_vectors.parquet",
    "evaluate events.csv --model popular --export out": "out/ranks.csv",
}
REFUSED = WRITERS | {TRAIN: "model/checkpoint.safetensors", f"{TUNE} --trials 2": "out/search.json"}


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    """A model, and one result of every kind."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("earlier"))
        synthetic(users=30, items=48, mean_length=6)[0].to_csv("events.csv", index=False)
        for line in (f"train {DATA} --out model", *WRITERS, f"{TUNE} --trials 1"):
            assert main(line.split()) == 0
    return folder


@pytest.fixture(autouse=True)
def _in_a_copy(earlier, monkeypatch):
    # Unlike pytest's own folders, this one can be opened to another user.
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.chdir(shutil.copytree(earlier, folder, dirs_exist_ok=True))
        yield
        monkeypatch.undo()


@pytest.fixture
def hsrec(capsys):
    def run(line, status=0):
        capsys.readouterr()
        assert main(line.split()) == status
        out, err = capsys.readouterr()
        return SimpleNamespace(out=out, err=err, last=err.splitlines()[-1] if err else "")

    return run


@pytest.fixture
def after_epoch(monkeypatch):
    """Lists the epochs that finish, and does `after_epoch[n]` once, after the n-th."""

    class Actions(dict):
        pass

    def epoch(bar, outcome):
        real(bar, outcome)
        actions.finished.append(len(outcome.epochs))
        actions.pop(len(outcome.epochs), lambda: None)()

    actions, real = Actions(), ProgressBar.epoch
    actions.finished = []
    monkeypatch.setattr(ProgressBar, "epoch", epoch)
    return actions


@pytest.fixture
def spoil_loss(monkeypatch):
    """Makes every loss NaN from when it is called."""
    forward = Objective.forward
    return lambda: monkeypatch.setattr(Objective, "forward", lambda *x: forward(*x) * torch.nan)


@contextmanager
def disk():
    """Yields `limit`: with a size, no file may grow past it; without, there is room again."""
    usual, most = resource.getrlimit(resource.RLIMIT_FSIZE)

    def limit(size=usual):
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, most))

    try:
        yield limit
    finally:
        limit()


@contextmanager
def read_only():
    paths, user = [Path(), *Path().rglob("*")], os.geteuid()
    for path in paths:
        path.chmod(0o555)
    os.seteuid(user or 65534)  # Root may write anywhere.
    try:
        yield
    finally:
        os.seteuid(user)
        for path in paths:
            path.chmod(0o755)


@contextmanager
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w", buffering=1) as pipe:
        yield pipe


def files(*but):
    found = (file for file in Path().rglob("*") if file.is_file())
    return {file: file.read_bytes() for file in found if file.name not in (".hsrec-lock", *but)}


def seed():
    return Recommender.load("model").model.config.seed


def test_a_kill_while_saving_loses_nothing_and_the_next_run_clears_up():
    before = files()
    code = """
import os, pathlib, signal
from hsrec_geo.store import files, read_folder, write_folder
contents = read_folder("model")
contents.meta["version"] = contents.tensors["popularity"][0] = 77
def replace(partial, path):
    if path.name == "model.json":
        os.kill(os.getpid(), signal.SIGKILL)
    os.replace(partial, path)
pathlib.Path.replace = replace
with files.replacing({pathlib.Path("out/why.html"): bool}) as (partial,):
    partial.write_text("half")
    write_folder("model", contents)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == -signal.SIGKILL
    assert files().items() > before.items()
    model = Recommender.load("model", device="cpu")
    model.save("model")
    write_page(model.explain("1").to_html(), "out/why.html")
    assert files() == before


@pytest.mark.parametrize("line", [*WRITERS, TRAIN])
def test_a_full_disk_leaves_every_file_as_it_was(hsrec, after_epoch, line):
    before = files()
    with disk() as limit:
        limit(1000)
        assert "File too large" in hsrec(line, status=1).last
    assert (files(), after_epoch.finished) == (before, [])


def test_an_export_that_fails_at_its_last_file_replaces_none(hsrec, monkeypatch):
    before = files()
    monkeypatch.setattr(Path, "write_bytes", lambda *_: os.fsync(2**20))
    line = "evaluate events.csv --model popular --set seed=1 --export out"
    run = hsrec(line, status=1)
    assert (files(), "whole catalogue" in run.out) == (before, True)


def test_a_disk_that_fills_up_during_training_costs_no_finished_work(hsrec, after_epoch):
    with disk() as limit:
        after_epoch.update({1: lambda: limit(1000), 3: limit})
        assert "goes on without it" in hsrec(TRAIN).err
        assert seed() == 1
        after_epoch[3] = lambda: limit(1000)
        assert "--resume" in hsrec(f"{TRAIN} --set seed=2", status=1).last
    assert seed() == 1
    hsrec(f"{TRAIN} --set seed=2 --resume")
    assert (seed(), after_epoch.finished) == (2, [1, 2, 3] * 2)


def test_a_search_is_reported_though_its_file_cannot_be_written(hsrec):
    before = files()
    with disk() as limit:
        limit(100)
        run = hsrec(f"{TUNE} --trials 2")
    assert (files(), "lacks trial 2" in run.err, "The best is" in run.out) == (before, True, True)


@pytest.mark.parametrize("line", REFUSED)
def test_a_read_only_folder_is_refused_before_training(hsrec, after_epoch, line):
    with read_only():
        assert "Permission denied" in hsrec(line, status=1).last
    assert not after_epoch.finished


def test_a_model_in_a_read_only_folder_serves_and_is_refused_a_checkpoint(after_epoch):
    with read_only():
        model = Recommender.load("model")
        assert len(model.recommend("1")) == 10
        with pytest.raises(InputError, match="Permission denied"):
            model.update(checkpoint="out/run")
    with pytest.raises(InputError, match="not an hsrec-geo checkpoint"):
        model.update(checkpoint="events.csv")
    assert not after_epoch.finished


@pytest.mark.parametrize(("line", "file"), REFUSED.items())
def test_a_second_writer_is_refused(hsrec, after_epoch, line, file):
    before = files()
    with claimed(Path(file)):
        assert "another run is writing" in hsrec(line, status=1).last
    assert (files(), after_epoch.finished) == (before, [])


def test_a_run_that_diverges_keeps_the_old_model_and_says_how_to_get_its_best(
    hsrec, after_epoch, spoil_loss
):
    after_epoch[2] = spoil_loss
    message = hsrec(TRAIN, status=1).last
    assert "in epoch 3: lower the setting learning_rate" in message
    assert seed() == 0
    hsrec(f"{TRAIN} {message.partition(', add ')[2]}")
    assert (seed(), after_epoch.finished) == (1, [1, 2])


def test_the_error_of_a_run_that_diverges_holds_its_best_epoch(after_epoch, spoil_loss):
    data, model = Dataset.from_files("events.csv"), Recommender("sasrec", **TINY)
    expected = Recommender("sasrec", **TINY | {"epochs": 2}).fit(data).recommend()
    after_epoch[2] = spoil_loss
    with pytest.raises(FloatingPointError) as late:
        model.fit(data)
    with pytest.raises(FloatingPointError) as early:
        late.value.best.update()
    assert early.value.best is None
    assert late.value.best.recommend().equals(expected)


def test_sigterm_keeps_the_old_model_and_the_checkpoint(hsrec, after_epoch):
    before = files()
    after_epoch[2] = lambda: signal.raise_signal(signal.SIGTERM)
    assert "--resume" in hsrec(TRAIN, status=143).last
    assert files("checkpoint.safetensors") == before
    hsrec(f"{TRAIN} --resume")
    assert (seed(), after_epoch.finished) == (1, [1, 2, 3])


def test_sigterm_reports_the_models_that_have_finished(hsrec, after_epoch):
    after_epoch[1] = lambda: signal.raise_signal(signal.SIGTERM)
    assert "Not finished: bpr" in hsrec("compare events.csv --models popular bpr", status=143).out


def test_a_stopped_run_is_not_replaced_without_a_warning(hsrec, after_epoch):
    after_epoch[1] = lambda: signal.raise_signal(signal.SIGINT)
    assert "earlier run" not in hsrec(TRAIN, status=130).err
    assert "earlier run" in hsrec(TRAIN).err


def test_training_goes_on_when_nobody_reads_its_progress(monkeypatch):
    with closed_pipe() as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", pipe)
        assert main(TRAIN.split()) == 0
    assert seed() == 1


def test_an_export_is_written_though_nobody_reads_the_figures(monkeypatch):
    with closed_pipe() as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        assert main(["evaluate", "events.csv", "--model=popular", "--export=new"]) == 141
    assert Path("new/ranks.csv").read_bytes() == Path("out/ranks.csv").read_bytes()


def test_a_tilde_is_the_home_folder_and_not_a_new_one(hsrec, monkeypatch):
    monkeypatch.setenv("HOME", str(Path("out").resolve()))
    Recommender.load("model").save("~/copy")
    hsrec("recommend ~/copy --all --out=~/again.csv")
    assert Path("out/again.csv").read_bytes() == Path("out/best.csv").read_bytes()


def test_a_name_may_begin_with_a_tilde_and_name_no_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    synthetic(users=10)[0].to_csv("./~old events.csv", index=False)
    assert main(["train", "~old events.csv", "--model=popular", "--out=~old"]) == 0
    assert len(Recommender.load("~old").recommend("1")) == 10
