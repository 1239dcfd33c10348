"""A log that each of two processes reads a part of, against the whole of it in one."""

import json
import subprocess
import sys

import numpy as np
import pytest

from hsrec_geo import Dataset, Recommender
from hsrec_geo.cli import main
from hsrec_geo.datasets import synthetic

TORCHRUN = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
TORCHRUN += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]

# Runs several commands in one job, and prints their statuses.
SCRIPT = """
import json, os, sys
from hsrec_geo.cli import main

statuses = [main(["train", *command.split(), "--sharded", "--quiet"]) for command in sys.argv[1:]]
if os.environ["RANK"] == "0":
    print(json.dumps(statuses))
"""
SETTINGS = "--set epochs=2 --set dim=8 --set device=cpu"


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """Its folder, statuses and messages. Only the second process meets f7, views and guests."""
    folder = tmp_path_factory.mktemp("sharded")
    events, facts, _ = synthetic(90, 120, 12)
    part = events["user"].astype(int) % 3
    events = events[(part == 1) | (events["item"] != "f7")]
    events["type"] = np.where((part[events.index] == 1) & (events.index % 4 == 0), "look", "buy")
    events["user"] = events["user"].replace("1", "guest")
    for name, by in {"users": part, "days": events["time"] > events["time"].median()}.items():
        (folder / name).mkdir()
        for number, own in events.groupby(by):
            own.to_csv(folder / name / f"part-{number}.csv", index=False)
    facts.to_csv(folder / "facts.csv", index=False)
    (folder / "script.py").write_text(SCRIPT)
    commands = [
        "days --target buy --out no",
        "users --target buy --out no --model bpr",
        f"users --target buy --kg facts.csv --out model {SETTINGS}",
    ]
    run = subprocess.run(
        [*TORCHRUN, "script.py", *commands], cwd=folder, capture_output=True, text=True, timeout=180
    )
    assert run.returncode == 0, run.stderr
    return folder, json.loads(run.stdout.splitlines()[-1]), run.stderr


def test_the_model_has_everyones_counts_items_and_facts_and_no_history(job):
    folder, statuses, messages = job
    assert statuses[2] == 0, messages
    model = Recommender.load(folder / "model")
    whole = Dataset.from_files(folder / "users", folder / "facts.csv", target="buy")
    assert (len(model.data.interactions), set(model.data.users.ids())) == (0, {None})
    assert set(model.data.event_types.ids()) == {"buy", "look"}
    for key in ("items", "triples", "items_with_facts"):
        assert Dataset.summary(model.data)[key] == whole.summary()[key]

    own = model.data.items.indices(whole.items.ids())
    counts = model.model.config.counting.counts(whole, whole.events, len(own))
    expected, found = counts.summary(pairs=True), model.trained.summary
    assert model.model.popularity[own].tolist() == expected["counts"][0].round().tolist()
    assert found["counts"][:, own] == pytest.approx(expected["counts"], rel=1e-4, abs=1e-6)
    assert (found["events"][:2, own] == expected["events"][:2]).all()
    assert found["time"] == expected["time"]
    assert len(model.recommend(histories=["f7", "f9"])) == 10


def test_users_in_two_files_and_models_of_user_ids_are_refused(job):
    folder, statuses, messages = job
    assert (statuses[:2], list(folder.glob("no/*.json"))) == ([1, 1], [])
    assert "users are in the files of several processes, such as" in messages
    assert "this model needs all users in one process" in messages


@pytest.mark.parametrize(
    ("flags", "message"),
    [([], "start them with torchrun"), (["--min-count=5"], "leave out --min-count")],
)
def test_it_takes_several_processes_and_no_filter_of_the_whole(tmp_path, capsys, flags, message):
    synthetic(users=9, items=120)[0].to_csv(file := tmp_path / "events.csv")
    assert main(["train", str(file), f"--out={tmp_path / 'model'}", "--sharded", *flags]) == 1
    assert message in capsys.readouterr().err
