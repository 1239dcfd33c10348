import json
import multiprocessing
import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from lightning_fabric.plugins.environments.lightning import find_free_network_port
from torch.multiprocessing import ProcessContext
from torch.testing import assert_close

from hsrec_geo import Dataset, Recommender

SETTINGS = {"dropout": 0, "own_dropout": 0, "lookahead": 0, "max_length": 20, "sparse_rows": 23}

# Notes whose events it learns from. Unless it resumes, the second process dies in the second epoch.
WORKER = """
import os, signal, sys
from hsrec_geo.cli import main
from hsrec_geo.train.trainer import Trainer

learn, rank = Trainer.learn, os.environ["RANK"]

def noting(trainer, *parts):
    if rank == "1" and trainer.outcome.epochs and "--resume" not in sys.argv:
        os.kill(os.getpid(), signal.SIGKILL)
    if trainer.validation:  # The refit deals the users anew.
        with open("users", "a") as file:
            print(*(user for part in parts for user in part.batch.user.tolist()), file=file)
    learn(trainer, *parts)

Trainer.learn = noting
sys.exit(main())
"""

SCRIPT = """
import os, pathlib, pytest
from hsrec_geo import Dataset, InputError, Recommender

data = Dataset.from_files("events.csv")
with pytest.raises(InputError, match="needs events with times"):
    Recommender("bpr", clock=True).fit(data)
model = Recommender("bpr", epochs=2, sparse_rows=5, device="cpu").fit(data)
model.save("model")
pathlib.Path(os.environ["RANK"]).write_text(model.recommend("1").to_csv())
"""
LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"


@pytest.fixture(scope="module")
def events():
    rng = np.random.default_rng(0)
    lengths = [20, 3, 4, 4, 5, 6, 6, 7, 9]
    rows = [(user, item) for user, n in enumerate(lengths) for item in rng.permutation(24)[:n]]
    return pd.DataFrame(rows, columns=["user", "item"])


def test_two_processes_match_one_on_the_same_batches_in_a_notebook_under_slurm(
    train, events, monkeypatch
):
    monkeypatch.setattr("lightning_fabric.connector._IS_INTERACTIVE", True)
    for name, value in {"NTASKS": "1", "JOB_NAME": "job", "PROCID": "0", "LOCALID": "0"}.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    # Each brand has two items and each item one fact, so every path is fixed.
    facts = pd.DataFrame({"head": range(24), "relation": "brand", "tail": list("abcdefghijkl") * 2})
    split = Dataset.from_frames(events, facts).split("last-event")
    settings = SETTINGS | {"batch_events": 1000, "epochs": 3, "refit": False}
    (one, alone), (two, shared) = (train("hsrec", split, devices=n, **settings) for n in (1, 2))
    for own, wanted in zip(shared.epochs, alone.epochs, strict=True):
        assert (own.loss, own.ndcg) == pytest.approx((wanted.loss, wanted.ndcg), rel=1e-4)
    for name in ("nodes.weight", "bias", "sequence.blocks.0.output.weight"):
        assert_close(two.get_parameter(name), one.get_parameter(name), atol=1e-4, rtol=0)


def test_two_machines_share_the_users_outlive_a_kill_and_save_one_whole_model(events, tmp_path):
    first, second = folders = tmp_path / "first", tmp_path / "second"
    for folder in folders:
        folder.mkdir()
    events.to_csv(first / "events.csv", index=False)
    command = [sys.executable, "-c", WORKER, "train", "events.csv", "--out=model", "--json"]
    command += ["--set=epochs=3", "--set=batch_events=6", "--set=device=cpu", "--set=dim=8"]

    def run(*more):
        """Each process gets the variables that `torchrun` gives it."""
        job = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(find_free_network_port())}
        job |= {"TORCHELASTIC_RUN_ID": "0", "WORLD_SIZE": "2", "GLOO_SOCKET_IFNAME": LOOPBACK}
        job |= os.environ | {"LOCAL_WORLD_SIZE": "1", "LOCAL_RANK": "0"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        workers = [
            subprocess.Popen(
                [*command, *more], cwd=folder, env=job | {"RANK": n, "GROUP_RANK": n}, **pipes
            )
            for n, folder in zip("01", folders, strict=True)
        ]
        return [(*worker.communicate(timeout=120), worker.returncode) for worker in workers]

    (_, message, status), _ = run()
    assert status == 1
    assert re.search("error: another process of this job has stopped.*with --resume", message)
    assert "Traceback" not in message

    (out, message, status), other = run("--resume")
    assert (status, other[0], other[2]) == (0, "", 0), message + other[1]
    assert (json.loads(out)["epochs"], message.count("epoch   1")) == (3, 0)
    own, others = (set((folder / "users").read_text().split()) for folder in folders)
    assert (len(own), len(others), own & others) == (5, 4, set())
    assert os.listdir(second) == ["users"]  # noqa: PTH208
    model = Recommender.load(first / "model")
    assert (len(model.data.interactions), model.model.popularity.sum()) == (len(events),) * 2
    assert len(model.recommend("1", k=3)) == 3


def test_under_torchrun_each_process_of_a_script_gets_the_model_or_the_error(events, tmp_path):
    events.to_csv(tmp_path / "events.csv", index=False)
    (tmp_path / "script.py").write_text(SCRIPT)
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    local = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    run = subprocess.run(
        [*launcher, *local, "script.py"], cwd=tmp_path, capture_output=True, timeout=120
    )
    assert run.returncode == 0, run.stderr.decode()
    saved = Recommender.load(tmp_path / "model").recommend("1").to_csv()
    assert [(tmp_path / rank).read_text() for rank in "01"] == [saved, saved]


def test_one_device_trains_among_several_slurm_tasks(train, events, monkeypatch):
    monkeypatch.setenv("SLURM_NTASKS", "4")
    assert train("sasrec", Dataset.from_frames(events).split(), epochs=1)[1].best_epoch == 1


def test_ctrl_c_reaches_the_processes_without_a_signal_and_keeps_the_best_epoch(
    events, tmp_path, monkeypatch
):
    def join(workers, real=ProcessContext.join):
        if (tmp_path / "run").exists():
            raise KeyboardInterrupt
        return real(workers, 0.05)

    monkeypatch.setattr(ProcessContext, "join", join)
    model = Recommender("sasrec", devices=2, device="cpu", epochs=10**6, patience=10**6)
    outcome = model.fit(Dataset.from_frames(events), checkpoint=tmp_path / "run").outcome
    assert (outcome.interrupted, outcome.best_epoch > 0) == (True, True)
    assert not multiprocessing.active_children()
