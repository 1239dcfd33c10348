"""Runs the accuracy experiments of `plan.py` that have no result yet.

Stop it whenever you like: it goes on from the last finished epoch. Several copies share the work.

    python -m benchmarks.accuracy.experiments --data DIR [--only TEXT] [--device cuda]
    python -m benchmarks.accuracy.experiments --data DIR --try beauty hsrec dropout=0.4

`--try` is for choosing settings: it prints validation figures only, and keeps nothing.
"""

import argparse
import fcntl
import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from benchmarks.accuracy.cold import by_popularity, hide_items, measure_cold
from benchmarks.accuracy.plan import PUBLIC, VARIANTS, Experiment, plan
from benchmarks.data_sets import load
from benchmarks.records import record, stored, unfinished
from benchmarks.training import fit
from hsrec_geo import Dataset
from hsrec_geo.evaluation import Cases, evaluate
from hsrec_geo.models import Domain, Entropy, Model, ModelSpec, build, configure
from hsrec_geo.nn import attention_entropy
from hsrec_geo.ranking import Ranker
from hsrec_geo.store import Outcome
from hsrec_geo.train.fit import finish
from hsrec_geo.transforms import Split, shuffle_facts

FURTHER = ("refit", "clock")
"""Settings that change the protocol, and leave the weights of the best epoch as they are."""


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
        "valid": validation(model, outcome, split),
        "test": evaluate(ranker, split, split.test),
    }
    if experiment == Experiment(experiment.data, "hsrec"):
        result |= {setting: with_setting(model, split, setting) for setting in FURTHER}
    if is_cold:
        result["cold"] = measure_cold(Ranker(model.cpu()), split, cold)
    elif isinstance(model, Entropy):
        result["attention_entropy"] = mean_attention_entropy(model, split)
    elif experiment.variant in ("hsrec", "sasrec-recipe") and experiment.data == "beauty":
        result["by_popularity"] = by_popularity(Ranker(model.cpu()), split)
    return result


def validation(model: Model, outcome: Outcome, split: Split) -> dict[str, Any]:
    """The validation figures, from before any refit on those events."""
    return outcome.validation or evaluate(Ranker(model), split, split.valid)


def with_setting(model: Model, split: Split, setting: str) -> dict[str, Any]:
    """The test figures of the same weights, finished anew with one of `FURTHER` turned on."""
    spec, config = ModelSpec.of("hsrec"), replace(model.config, **{setting: True})
    other = build(spec, config, Domain.of(split.data, split.train)).to(model.device)
    other.load_state_dict(model.state_dict())
    other = finish(spec, other.eval(), Outcome(), split, split, warm=False)
    return evaluate(Ranker(other), split, split.test)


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


def try_settings(data: Dataset, protocol: str, name: str, assignments: list[str]) -> None:
    """Prints the validation figures of one variant with some settings changed."""
    variant, split = VARIANTS[name], data.split(protocol)
    settings = variant.settings | dict(text.split("=", 1) for text in assignments)
    model, outcome = fit(variant.model, configure(variant.model, **settings), split, progress=True)
    result = validation(model, outcome, split)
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
        assignments = [f"device={arguments.device}", *assignments]
        try_settings(load(data, arguments.data), PUBLIC[data][0], name, assignments)
    else:
        chosen = [run for text in arguments.only for run in plan() if text in run.name]
        run_missing(chosen, arguments.data, arguments.device)


if __name__ == "__main__":
    main()
