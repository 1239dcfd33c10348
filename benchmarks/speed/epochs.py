"""What the graph adds to the time of an epoch, on one thread.

    python -m benchmarks.speed.epochs --data DIR [--name ml-100k] [--encoders]

The models take turns, an epoch each, so that a slow minute of the machine falls on all alike.
Times are medians, and leave out validation and a first epoch to warm up.
"""

import argparse
import json
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from torch.nn.modules.module import register_module_forward_hook, register_module_forward_pre_hook

from benchmarks.accuracy.plan import ENCODERS, VARIANTS, Variant
from benchmarks.data_sets import DATA_SETS, load
from benchmarks.records import record
from benchmarks.training import fit_weights
from hsrec_geo.models import configure
from hsrec_geo.sampler import PathSampler
from hsrec_geo.transforms import Split

TIMED = {name: VARIANTS[name] for name in ("sasrec", "hsrec-paper", "sasrec-recipe", "hsrec")}
TIMED["sasrec-softmax"] = Variant("sasrec", {"loss": "softmax"})


def time_epoch(variant: Variant, split: Split) -> dict[str, Any]:
    """One epoch of a new model, without validation."""
    config = configure(variant.model, **variant.settings | {"epochs": 1, "device": "cpu"})
    blind = replace(split, valid=torch.zeros_like(split.valid))
    model, outcome = fit_weights(variant.model, config, blind)
    return {"settings": asdict(model.config), "epoch_seconds": outcome.epochs[0].train_seconds}


def median_epoch(epochs: list[dict[str, Any]]) -> dict[str, Any]:
    """The median of each time. A first epoch warms up, unless it is the only one."""
    timed = epochs[1:] or epochs
    times = [key for key in timed[0] if key.endswith("_seconds")]
    medians = {key: statistics.median(epoch[key] for epoch in timed) for key in times}
    return timed[0] | medians | {"epochs_timed": len(timed)}


def pace(variant: Variant, split: Split, seconds: float) -> dict[str, Any]:
    """The median of whole epochs: six, or fewer if they take more than `seconds` together."""
    epochs = [time_epoch(variant, split)]
    while len(epochs) < 6 and sum(epoch["epoch_seconds"] for epoch in epochs) < seconds:
        epochs.append(time_epoch(variant, split))
    return median_epoch(epochs)


@contextmanager
def sampler_clock() -> Iterator[list[float]]:
    """The times at which calls of any `PathSampler` begin and end, in turn."""
    times: list[float] = []

    def note(module: torch.nn.Module, *_: object) -> None:
        if isinstance(module, PathSampler):
            times.append(time.perf_counter())

    with register_module_forward_pre_hook(note), register_module_forward_hook(note):
        yield times


def time_with_sampler(variant: Variant, split: Split) -> dict[str, Any]:
    """One epoch, and the sampler's part of it."""
    with sampler_clock() as times:
        epoch = time_epoch(variant, split)
    return epoch | {"sampler_seconds": sum(times[1::2]) - sum(times[::2])}


def main() -> None:
    """Measures, prints and records."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of the data sets")
    parser.add_argument("--name", choices=DATA_SETS, default="ml-100k", help="which one")
    parser.add_argument("--epochs", type=int, default=5, help="how many to time")
    parser.add_argument("--encoders", action="store_true", help="time the GNN encoders instead")
    arguments = parser.parse_args()

    torch.set_num_threads(1)
    split = load(arguments.name, arguments.data).split("last-event")
    timed = {"no-counts": VARIANTS["no-counts"]} | ENCODERS if arguments.encoders else TIMED
    rounds = [
        {name: time_with_sampler(variant, split) for name, variant in timed.items()}
        for _ in range(arguments.epochs + 1)
    ]
    results = {name: median_epoch([epochs[name] for epochs in rounds]) for name in timed}
    print(json.dumps({name: result["epoch_seconds"] for name, result in results.items()}, indent=1))
    name = f"epochs-{'encoders-' * arguments.encoders}{arguments.name}"
    record(name, {"data": arguments.name, "models": results})


if __name__ == "__main__":
    main()
