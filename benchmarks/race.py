"""How soon default `hsrec` reaches the best validation NDCG@10 of each peer, on one thread.

    python benchmarks/race.py --data DIR --rectools rectools/bin/python --recbole recbole/bin/python

`peers/rectools_setup.py` and `peers/recbole_training.py` say how to set them up. All sides are
judged on the same users, over the whole catalogue less the items seen. Seconds are those of
training: they leave out validation, preparing the data, and the TransE vectors that KSR is given.

A peer trains until half an hour or `--patience` run out. Its settings are not tuned: they are its
defaults or those of its tutorials, at width 64. HSTU is told the time of the event to predict, as
its tutorial does; no other model is.

One run of `hsrec` serves all peers of a data set. It stops once it has matched them all, and goes
on from there if a later peer does better. Delete its result to measure it anew.
"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from common import load, record
from comparison import (
    WINDOWS,
    ask,
    judged_tables,
    judges,
    ndcg,
    options,
    record_missing,
    stored,
)
from experiments import UNFINISHED
from stored import Result
from transe import transe_tables

from hsrec_geo.models import configure
from hsrec_geo.train import fit

RIVALS = {
    "rectools-sasrec": ("RecTools", "SASRec"),
    "rectools-esasrec": ("RecTools", "eSASRec"),
    "rectools-hstu": ("RecTools", "HSTU"),
    "recbole-sasrec": ("RecBole", "SASRec"),
    "recbole-ksr": ("RecBole", "KSR"),
    "recbole-kgat": ("RecBole", "KGAT"),
}

MINUTES = 30
"""Most that a peer trains."""

Point = dict[str, float]


def best(curve: list[Point]) -> Point:
    """The first of a curve's highest points."""
    return max(curve, key=lambda point: point["ndcg"])


def reaching(curve: list[Point], goal: float) -> Point | None:
    """The first point that is at least as high as `goal`."""
    return next((point for point in curve if point["ndcg"] >= goal), None)


def rectools_settings(model: str, name: str) -> dict[str, Any]:
    """Only on Beauty do eSASRec and HSTU sample their softmax: elsewhere the whole is faster."""
    settings = {"n_factors": 64, "n_blocks": 2, "n_heads": 2, "session_max_len": WINDOWS[name]}
    if model == "HSTU":
        settings |= {"n_heads": 1, "lightning_module_kwargs": {"logits_t": 0.05}}
    if model != "SASRec" and name == "beauty":
        return settings | {"loss": "sampled_softmax", "n_negatives": 128}
    return settings | {"loss": "softmax"}


def recbole_settings(model: str) -> dict[str, Any]:
    """KGAT gets the inverse relations of its paper. The others' softmax takes no negatives."""
    return {"kg_reverse_r": True} if model == "KGAT" else {"train_neg_sample_args": None}


def their_curve(name: str, root: Path, rival: str, python: Path, limits: Result) -> Result:
    """Trains one peer."""
    library, model = RIVALS[rival]
    data = load(name, root)
    tables = judged_tables(data.split("last-event"))
    if model in ("KSR", "KGAT"):
        tables["facts"] = pd.DataFrame(vars(data.facts))
    if model == "KSR":
        tables |= transe_tables(data)
    settings = rectools_settings(model, name) if library == "RecTools" else recbole_settings(model)
    script = f"{library.lower()}_training"
    return ask(python, script, tables, model=model, settings=settings, limits=limits)


def extend_our_curve(name: str, root: Path, goal: float) -> None:
    """Trains `hsrec` an epoch at a time, until it has reached the goal or stops by itself."""
    result = stored(f"race/{name}/hsrec") or {"curve": [], "finished": False}
    curve, split = result["curve"], load(name, root).split("last-event")
    UNFINISHED.mkdir(exist_ok=True)
    checkpoint = UNFINISHED / f"race-{name}.safetensors"

    while not (result["finished"] or reaching(curve, goal)):
        config = configure("hsrec", epochs=len(curve) + 1, device="cpu")
        model, outcome = fit("hsrec", config, split, checkpoint=checkpoint, resume=bool(curve))
        if outcome.interrupted:
            raise KeyboardInterrupt
        result["finished"] = len(outcome.epochs) < config.epochs
        if not result["finished"]:
            curve.append({"seconds": outcome.train_seconds, "ndcg": ndcg(model, judges(split))})
            print("hsrec: {seconds:.1f} s, NDCG@10 {ndcg:.4f}".format(**curve[-1]), flush=True)
        record(f"race/{name}/hsrec", result | {"settings": asdict(model.config)})


def main() -> None:
    """Measures and records each piece that has no result."""
    parser = options(__doc__, RIVALS)
    parser.add_argument("--rectools", type=Path, help="the Python that has RecTools")
    parser.add_argument("--recbole", type=Path, help="the Python that has RecBole")
    parser.add_argument("--patience", type=int, default=20, help="a peer's epochs without gain")
    arguments = parser.parse_args()
    pythons = {rival: getattr(arguments, RIVALS[rival][0].lower()) for rival in arguments.only}
    for rival, python in pythons.items():
        if python is None:
            parser.error(f"{rival} needs --{RIVALS[rival][0].lower()}; or leave it out with --only")

    torch.set_num_threads(1)
    limits = {"seconds": 60 * MINUTES, "patience": arguments.patience}
    for name in arguments.name:
        for rival, python in pythons.items():
            piece = name, arguments.data, rival, python, limits
            record_missing(f"race/{name}/{rival}", their_curve, *piece)
        rivals = filter(None, (stored(f"race/{name}/{rival}") for rival in RIVALS))
        extend_our_curve(name, arguments.data, max(best(r["curve"])["ndcg"] for r in rivals))


if __name__ == "__main__":
    main()
