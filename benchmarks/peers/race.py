"""How soon default `hsrec` reaches the best validation NDCG@10 of each peer, on one thread.

    python -m benchmarks.peers.race --data DIR --rectools PYTHON --recbole PYTHON

`external/rectools_setup.py` and `external/recbole_training.py` say how to set them up. All sides
are measured on the same users, over the whole catalogue less the items seen. Seconds are those of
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

from benchmarks.data_sets import load, options
from benchmarks.peers.comparison import WINDOWS, ask, ndcg, validation_tables, validation_users
from benchmarks.peers.transe import transe_tables
from benchmarks.records import Result, record, record_missing, stored, unfinished
from benchmarks.training import fit
from hsrec_geo.models import configure

PEERS = {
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


def their_curve(name: str, root: Path, peer: str, python: Path, limits: Result) -> Result:
    """Trains one peer."""
    library, model = PEERS[peer]
    data = load(name, root)
    tables = validation_tables(data.split("last-event"))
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
    checkpoint = unfinished(f"race-{name}.safetensors")

    while not (result["finished"] or reaching(curve, goal)):
        config = configure("hsrec", epochs=len(curve) + 1, device="cpu")
        model, outcome = fit("hsrec", config, split, checkpoint=checkpoint, resume=bool(curve))
        result["finished"] = len(outcome.epochs) < config.epochs
        if not result["finished"]:
            curve.append(
                {"seconds": outcome.train_seconds, "ndcg": ndcg(model, validation_users(split))}
            )
            print("hsrec: {seconds:.1f} s, NDCG@10 {ndcg:.4f}".format(**curve[-1]), flush=True)
        record(f"race/{name}/hsrec", result | {"settings": asdict(model.config)})


def main() -> None:
    """Measures and records each piece that has no result."""
    parser = options(__doc__, PEERS)
    parser.add_argument("--rectools", type=Path, help="the Python that has RecTools")
    parser.add_argument("--recbole", type=Path, help="the Python that has RecBole")
    parser.add_argument("--patience", type=int, default=20, help="a peer's epochs without gain")
    arguments = parser.parse_args()
    pythons = {peer: getattr(arguments, PEERS[peer][0].lower()) for peer in arguments.only}
    for peer, python in pythons.items():
        if python is None:
            parser.error(f"{peer} needs --{PEERS[peer][0].lower()}; or leave it out with --only")

    torch.set_num_threads(1)
    limits = {"seconds": 60 * MINUTES, "patience": arguments.patience}
    for name in arguments.name:
        for peer, python in pythons.items():
            piece = name, arguments.data, peer, python, limits
            record_missing(f"race/{name}/{peer}", their_curve, *piece)
        results = filter(None, (stored(f"race/{name}/{peer}") for peer in PEERS))
        extend_our_curve(name, arguments.data, max(best(r["curve"])["ndcg"] for r in results))


if __name__ == "__main__":
    main()
