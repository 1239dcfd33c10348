import json
import multiprocessing
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from torch.multiprocessing import ProcessContext
from torch.testing import assert_close

from hsrec_geo import Dataset, Recommender


@pytest.fixture(scope="module")
def events():
    """Lengths differ, and the longest history is a batch alone, so one process is left idle."""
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
    settings = {
        "dropout": 0,
        "own_dropout": 0,
        "lookahead": 0,
        "max_length": 20,
        "batch_events": 12,
    }
    (one, alone), (two, shared) = (train("hsrec", split, devices=n, **settings) for n in (1, 2))
    assert shared.epochs[0].loss == pytest.approx(alone.epochs[0].loss, rel=1e-4)
    assert_close(two.nodes.weight, one.nodes.weight, atol=1e-4, rtol=0)
    assert_close(
        two.sequence.blocks[0].output.weight,
        one.sequence.blocks[0].output.weight,
        atol=1e-4,
        rtol=0,
    )


def test_under_torchrun_only_one_process_writes_and_prints(events, tmp_path):
    events.to_csv(tmp_path / "events.csv", index=False)
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    local = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command = ["-m", "hsrec_geo.cli", "train", "events.csv", "--out", "model", "--json"]
    settings = ["--set=epochs=2", "--set=batch_events=12", "--set=device=cpu"]
    run = subprocess.run(
        [*launcher, *local, *command, *settings], cwd=tmp_path, capture_output=True, timeout=120
    )
    assert run.returncode == 0, run.stderr.decode()
    assert json.loads(run.stdout)["epochs"] == 2
    assert run.stderr.count(b"epoch   1") == 1
    assert len(Recommender.load(tmp_path / "model").recommend("1", k=3)) == 3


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
