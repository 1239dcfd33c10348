"""Runs the accuracy experiments of `plan.py` that have no result yet.

Stop it whenever you like: it goes on from the last finished epoch. Several copies share the work.

    python -m benchmarks.accuracy.experiments --data DIR [--only TEXT] [--device cuda]
    python -m benchmarks.accuracy.experiments --data DIR --try beauty hsrec dropout=0.4

`--try` is for choosing settings: it prints validation figures only, and keeps nothing.
"""

import argparse
import fcntl
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from benchmarks.accuracy.cold import by_popularity, hide_items, measure_cold
from benchmarks.accuracy.plan import VARIANTS, Experiment, plan
from benchmarks.data_sets import load
from benchmarks.records import record, stored, unfinished
from benchmarks.training import fit
from hsrec_geo import Dataset
from hsrec_geo.evaluation import Cases, evaluate
from hsrec_geo.models import Entropy, configure
from hsrec_geo.nn import attention_entropy
from hsrec_geo.ranking import Ranker
from hsrec_geo.transforms import Split, shuffle_facts


def run(experiment: Experiment, root: Path | None, checkpoint: Path, device: str) -> dict[str, Any]:
    """Trains and measures one model."""
    variant, seed = VARIANTS[experiment.variant], experiment.seed
    data = load(experiment.data, root)
    if variant.facts == "shuffled":
        data = shuffle_facts(data, seed)
    elif variant.facts == "none":
        for kind in [kind for kind in data.graph.edge_types if kind[0] != "user"]:
            del data.graph[kind]
    if variant.features:
        data = data.with_features((root or Path()) / variant.features)
    is_cold = experiment.protocol == "cold"
    split = data.split("last-event" if is_cold else experiment.protocol)
    if is_cold:
        split, cold = hide_items(split, seed)

    config = configure(variant.model, **variant.settings | {"seed": seed, "device": device})
    resume = checkpoint.exists()
    model, outcome = fit(
        variant.model, config, split, checkpoint=checkpoint, resume=resume, progress=True
    )
    ranker = Ranker(model)
    result = asdict(experiment) | {
        "settings": asdict(model.config),
        "best_epoch": outcome.best_epoch,
        "train_seconds": outcome.train_seconds,
        "ndcg_by_epoch": [epoch.ndcg for epoch in outcome.epochs],
        "valid": evaluate(ranker, split, split.valid),
        "test": evaluate(ranker, split, split.test),
    }
    if is_cold:
        result["cold"] = measure_cold(Ranker(model.cpu()), split, cold)
    elif isinstance(model, Entropy):
        result["attention_entropy"] = mean_attention_entropy(model, split)
    elif experiment.variant in ("hsrec", "sasrec-recipe"):
        result["by_popularity"] = by_popularity(Ranker(model.cpu()), split)
    return result


@torch.no_grad()
def mean_attention_entropy(model: Entropy, split: Split) -> float:
    """That of the first block, over the positions of the test histories."""
    histories = Cases.of(split.data, split.test).histories.to(model.device)
    batch = histories.recent(model.config.max_length)
    _, weights = model.encoder.attend(batch, return_attention_weights=True)
    return float(attention_entropy(weights[0])[batch.real].mean())


def run_missing(experiments: list[Experiment], root: Path | None, device: str) -> None:
    """Runs each experiment that has no result and that no other process is running."""
    for experiment in experiments:
        name = f"accuracy/{experiment.name}"
        stem = unfinished(experiment.name.replace("/", "_"))
        with Path(f"{stem}.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            if stored(name) is None:
                print(time.strftime("%H:%M:%S"), experiment.name, flush=True)
                checkpoint = Path(f"{stem}.safetensors")
                record(name, run(experiment, root, checkpoint, device))
                checkpoint.unlink(missing_ok=True)


def try_settings(data: Dataset, name: str, assignments: list[str]) -> None:
    """Prints the validation figures of one variant with some settings changed."""
    variant, split = VARIANTS[name], data.split("last-event")
    settings = variant.settings | dict(text.split("=", 1) for text in assignments)
    model, outcome = fit(variant.model, configure(variant.model, **settings), split, progress=True)
    result = evaluate(Ranker(model), split, split.valid)
    for ranking in ("sampled", "full"):
        figures = result[ranking]
        print(f"{ranking}: {figures['hr@10']:.4f} / {figures['ndcg@10']:.4f}")
    print(f"best epoch: {outcome.best_epoch}")


def options(description: str | None) -> argparse.ArgumentParser:
    """A command line that says where the data is, and where to train."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, help="the folder of the data sets; or download them")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--device", default="cpu")
    return parser


def main() -> None:
    """Reads the command line."""
    parser = options(__doc__)
    parser.add_argument("--only", nargs="+", default=[""], help="runs whose name holds such a text")
    parser.add_argument("--try", nargs="+", dest="trial", help="DATA VARIANT [KEY=VALUE ...]")
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    if arguments.trial:
        data, name, *assignments = arguments.trial
        try_settings(load(data, arguments.data), name, [f"device={arguments.device}", *assignments])
    else:
        chosen = [run for run in plan() if any(text in run.name for text in arguments.only)]
        run_missing(chosen, arguments.data, arguments.device)


if __name__ == "__main__":
    main()
