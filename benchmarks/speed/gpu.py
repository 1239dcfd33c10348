"""Training and path sampling on a CUDA device, on generated data of the size of ML-1M.

    python -m benchmarks.speed.gpu

An epoch's time is the median of those after the first two, in which the steps are recorded.
Compiling takes most of the five minutes.
"""

import json
import statistics
from typing import Any

import torch
from torch.utils.benchmark import Timer

from benchmarks.records import record
from benchmarks.training import fit_weights
from hsrec_geo import Dataset
from hsrec_geo.datasets import synthetic
from hsrec_geo.loader import Histories
from hsrec_geo.models import configure
from hsrec_geo.sampler import FactGraph, PathSampler
from hsrec_geo.transforms import Split

DEVICE = "cuda"
SIZES = {"users": 6_040, "items": 3_414, "mean_length": 166}
RUNS: list[tuple[str, dict[str, Any]]] = [
    ("hsrec", {"compile": True}),
    ("hsrec", {"compile": True, "batch_events": 10_240}),
    ("hsrec", {}),
    ("hsrec", {"cuda_graphs": False, "epochs": 2}),
    ("hsrec", {"batch_events": 10_240}),
    ("hsrec", {"sparse_rows": 1000}),
    ("sasrec", {}),
]


def time_epochs(split: Split, name: str, changes: dict[str, Any]) -> dict[str, Any]:
    """Seconds an epoch, and the most device memory that training took."""
    torch.cuda.reset_peak_memory_stats()
    config = configure(name, **{"device": DEVICE, "epochs": 5} | changes)
    _, outcome = fit_weights(name, config, split)
    epochs = outcome.epochs[2:] or outcome.epochs[-1:]
    return {
        "model": name,
        "settings": {key: value for key, value in changes.items() if key != "epochs"},
        "first_epoch_seconds": outcome.epochs[0].train_seconds,
        "epoch_seconds": statistics.median(epoch.train_seconds for epoch in epochs),
        "validation_seconds": statistics.median(epoch.valid_seconds for epoch in epochs),
        "peak_mb": torch.cuda.max_memory_allocated() // 2**20,
    }


def time_sampler(data: Dataset) -> dict[str, Any]:
    """Fresh paths for every user's latest 200 events, in one call. Direct paths do not count."""
    sampler = PathSampler(FactGraph(data.graph), num_paths=2).to(DEVICE)
    batch = Histories.from_graph(data.graph, data.timed).to(torch.device(DEVICE)).recent(200)
    inputs = batch.user, batch.item, batch.length
    paths = int((sampler(*inputs).lengths > 2).sum())
    timer = Timer("sampler(*inputs)", globals={"sampler": sampler, "inputs": inputs})
    seconds = timer.blocked_autorange(min_run_time=1).median
    return {"events": int(batch.length.sum()), "paths": paths, "paths_a_second": paths / seconds}


def main() -> None:
    """Measures, prints and records."""
    data = Dataset.from_frames(*synthetic(**SIZES))
    split = data.split("last-event")
    result = {
        "events": len(data.interactions),
        "training": [time_epochs(split, *run) for run in RUNS],
        "sampler": time_sampler(data),
    }
    print(json.dumps(result, indent=1))
    record("gpu", result)


if __name__ == "__main__":
    main()
