"""The race of `race.py` against RecTools' transformers, without its cap on time.

    python -m benchmarks.peers.long_race --data DIR --rectools rectools/bin/python

That would take days on one thread. So a peer's validation NDCG@10 by epoch comes from a GPU.
Its seconds are those of one CPU thread, where some of its equal-sized batches are timed and scaled.
`hsrec` trains on that thread. The pieces may be measured on different machines.
"""

from pathlib import Path

import torch

from benchmarks.data_sets import load, options
from benchmarks.peers.comparison import ask, validation_tables
from benchmarks.peers.race import PEERS, Point, best, extend_our_curve, rectools_settings
from benchmarks.records import Result, record_missing, stored

TRANSFORMERS = {peer: model for peer, (library, model) in PEERS.items() if library == "RecTools"}
PATIENCE, PACE_SECONDS = 20, 20


def train(name: str, root: Path, peer: str, python: Path, device: str, limits: Result) -> Result:
    """A peer's curve on a GPU, or its pace on the CPU."""
    model, tables = TRANSFORMERS[peer], validation_tables(load(name, root).split("last-event"))
    if device == "cpu":
        del tables["targets"]
    job = {"settings": rectools_settings(model, name), "limits": limits, "device": device}
    return ask(python, "rectools_training", tables, model=model, **job)


def paced_curve(name: str, peer: str) -> list[Point]:
    """The curve from the GPU, with the seconds that one thread would take. Empty if unmeasured."""
    run, pace = (stored(f"long-race/{name}/{peer}-{part}") for part in ("curve", "pace"))
    if not (run and pace):
        return []
    return [
        {"seconds": epoch * pace["epoch_seconds"], "ndcg": point["ndcg"]}
        for epoch, point in enumerate(run["curve"], 1)
    ]


def main() -> None:
    """Measures and records each piece that has no result."""
    parser = options(__doc__, TRANSFORMERS)
    parser.add_argument("--rectools", type=Path, required=True, help="the Python that has RecTools")
    parser.add_argument("--part", nargs="+", choices=("curve", "pace"), default=["curve", "pace"])
    parser.add_argument("--epochs", type=int, default=200, help="most that a peer trains")
    arguments = parser.parse_args()
    parts = {
        "curve": ("cuda", {"patience": PATIENCE, "epochs": arguments.epochs}),
        "pace": ("cpu", {"seconds": PACE_SECONDS}),
    }

    torch.set_num_threads(1)
    for name in arguments.name:
        for peer in arguments.only:
            piece = name, arguments.data, peer, arguments.rectools
            for part in arguments.part:
                record_missing(f"long-race/{name}/{peer}-{part}", train, *piece, *parts[part])
        points = [point for peer in TRANSFORMERS for point in paced_curve(name, peer)]
        if points and "pace" in arguments.part:
            extend_our_curve(name, arguments.data, best(points)["ndcg"])


if __name__ == "__main__":
    main()
