"""What the graph adds to the time of an epoch, on one thread.

    python benchmarks/epochs.py --data DIR [--name ml-100k]

The models take turns, an epoch each, so that a slow minute of the machine falls on all alike.
Times are medians, and leave out validation and a first epoch to warm up.
"""

import argparse
import json
import statistics
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from common import DATA_SETS, load, record
from plan import VARIANTS, Variant

from hsrec_geo.evaluation import Cases
from hsrec_geo.loader import Histories, Statistics
from hsrec_geo.models import Domain, HSRec, build, configure
from hsrec_geo.train.device import make_fabric
from hsrec_geo.train.loop import Loop
from hsrec_geo.train.memory import reusing_memory
from hsrec_geo.transforms import Split

TIMED = {name: VARIANTS[name] for name in ("sasrec", "hsrec-paper", "sasrec-recipe", "hsrec")}
TIMED["sasrec-softmax"] = Variant("sasrec", {"loss": "softmax"})


class Timed:
    """A model in training, with the time of each epoch and the sampler's part of it."""

    def __init__(self, variant: Variant, split: Split) -> None:
        data = split.data
        histories = Histories.from_graph(data.graph, data.timed, split.train)
        self.config = configure(variant.model, **variant.settings).fitted(Statistics.of(histories))
        model = build(variant.model, self.config, Domain.of(data, split.train))
        nobody = Cases.of(data, torch.zeros_like(split.valid))
        self.loop = Loop(make_fabric(torch.device("cpu")), model, histories, nobody)
        self.sampling: list[float] = []
        if isinstance(model, HSRec):
            model.sampler.register_forward_pre_hook(lambda *_: self._add(-time.perf_counter()))
            model.sampler.register_forward_hook(lambda *_: self._add(time.perf_counter()))

    def _add(self, seconds: float) -> None:
        self.sampling[-1] += seconds

    def run_epoch(self) -> None:
        self.sampling.append(0.0)
        self.loop.run_epoch(lambda *_: None)

    def result(self) -> dict[str, Any]:
        epochs = self.loop.outcome.epochs[1:]
        return {
            "settings": asdict(self.config),
            "epoch_seconds": statistics.median(epoch.train_seconds for epoch in epochs),
            "sampler_seconds": statistics.median(self.sampling[1:]),
        }


def main() -> None:
    """Measures, prints and records."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of the data sets")
    parser.add_argument("--name", choices=DATA_SETS, default="ml-100k", help="which one")
    parser.add_argument("--epochs", type=int, default=5, help="how many to time")
    arguments = parser.parse_args()

    torch.set_num_threads(1)
    split = load(arguments.name, arguments.data).split("last-event")
    models = {name: Timed(variant, split) for name, variant in TIMED.items()}
    with reusing_memory():
        for _ in range(arguments.epochs + 1):
            for model in models.values():
                model.run_epoch()
    results = {name: model.result() for name, model in models.items()}
    print(json.dumps({name: result["epoch_seconds"] for name, result in results.items()}, indent=1))
    record(f"epochs-{arguments.name}", {"data": arguments.name, "models": results})


if __name__ == "__main__":
    main()
