"""The time and memory of an epoch of one SASRec, here and in RecTools, for each loss.

    python -m benchmarks.peers.same_sasrec --data DIR --rectools rectools/bin/python [--name ...]

`external/rectools_setup.py` says how to set up the peer. Each side has a process of its own and one
thread. Peak memory includes the imports and the data.

RecTools learns only from each user's last window, so our training events are cut to the same: both
sides predict the same events in as many steps. Its batches are padded to one size, so they are
timed for `--seconds` and scaled to an epoch; `epochs_timed` records the share. Ours are whole.

Two things differ. RecTools' dropout also falls on the attention weights. Its sampled softmax draws
128 negatives for each event, and ours 1,024 for each batch. To see whether that changes quality,
`--quality EPOCHS` trains both sides for so many epochs, and records their validation NDCG@10.
"""

import math
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from benchmarks.accuracy.plan import Variant
from benchmarks.data_sets import load, options
from benchmarks.peers.comparison import (
    WINDOWS,
    ask,
    event_table,
    ndcg,
    validation_tables,
    validation_users,
)
from benchmarks.records import Result, record_missing
from benchmarks.speed.epochs import pace
from benchmarks.speed.memory import apart, peak_mb
from benchmarks.training import fit
from hsrec_geo.models import configure
from hsrec_geo.transforms import Split

DIM, LAYERS, HEADS, DROPOUT, RATE, BATCH_USERS = 64, 2, 2, 0.2, 0.001, 128

LOSSES = {
    "softmax": {"loss": "softmax"},
    "sampled-softmax": {"loss": "sampled_softmax", "n_negatives": 128},
    "bce": {"loss": "BCE", "n_negatives": 1},
}
"""RecTools' settings for each of our losses."""


def their_settings(name: str, loss: str) -> dict[str, Any]:
    """The shared sizes, by RecTools' names."""
    size = {"n_factors": DIM, "n_blocks": LAYERS, "n_heads": HEADS, "dropout_rate": DROPOUT}
    training = {"session_max_len": WINDOWS[name], "batch_size": BATCH_USERS, "lr": RATE}
    return size | training | LOSSES[loss]


def last_windows(split: Split, window: int) -> Split:
    """The split with only each user's last `window` inputs, and the event after them, to train."""
    user = split.data.interactions.user
    end = user[split.train].bincount(minlength=len(split.data.users)).cumsum(0)
    later = end[user] - split.train.cumsum(0)
    return replace(split, train=split.train & (later <= window))


def our_side(name: str, root: Path, loss: str) -> tuple[Variant, Split, int]:
    """Our model with the shared sizes, what it learns from, and how many events it predicts."""
    split = last_windows(load(name, root).split("last-event"), WINDOWS[name])
    inputs = split.data.interactions.user[split.train].unique(return_counts=True)[1] - 1
    events, steps = int(inputs.sum()), math.ceil(int(inputs.count_nonzero()) / BATCH_USERS)
    size = {"dim": DIM, "layers": LAYERS, "heads": HEADS, "dropout": DROPOUT}
    training = {"max_length": WINDOWS[name], "batch_events": events // steps, "learning_rate": RATE}
    negatives = {"softmax": len(split.data.items), "sampled-softmax": 1024, "bce": 1}[loss]
    settings = size | training | {"loss": loss, "negatives": negatives}
    return Variant("sasrec", settings), split, events


def our_cost(name: str, root: Path, loss: str, seconds: float) -> Result:
    """Times our epochs, in a process that has done nothing else."""
    torch.set_num_threads(1)
    variant, split, events = our_side(name, root, loss)
    return pace(variant, split, seconds) | {"events": events, "peak_mb": peak_mb()}


def compare_cost(name: str, root: Path, loss: str, python: Path, seconds: float) -> Result:
    """The time and memory of both sides."""
    split = load(name, root).split("last-event")
    tables = {"events": event_table(split.data, split.train)}
    job = {"settings": their_settings(name, loss), "limits": {"seconds": seconds}}
    return {
        "ours": apart(our_cost, name, root, loss, seconds),
        "rectools": ask(python, "rectools_training", tables, model="SASRec", **job),
    }


def compare_quality(
    name: str, root: Path, loss: str, python: Path, epochs: int, device: str
) -> Result:
    """The best validation figure of both sides within so many epochs."""
    variant, cut, _ = our_side(name, root, loss)
    config = configure("sasrec", **variant.settings, epochs=epochs, patience=epochs, device=device)
    model, _ = fit("sasrec", config, cut)
    split = cut.data.split("last-event")
    job = {"settings": their_settings(name, loss), "limits": {"epochs": epochs}, "device": device}
    return {
        "ours": {"settings": asdict(model.config), "ndcg": ndcg(model, validation_users(split))},
        "rectools": ask(
            python, "rectools_training", validation_tables(split), model="SASRec", **job
        ),
    }


def main() -> None:
    """Measures and records each piece that has no result."""
    parser = options(__doc__, LOSSES)
    parser.add_argument("--rectools", type=Path, required=True, help="the Python that has RecTools")
    parser.add_argument("--seconds", type=float, default=15, help="how long to time each side")
    parser.add_argument("--quality", type=int, metavar="EPOCHS", help="also compare quality")
    parser.add_argument("--device", default="cpu", choices=("cpu", "cuda"), help="for --quality")
    arguments = parser.parse_args()

    torch.set_num_threads(1)
    for name in arguments.name:
        for loss in arguments.only:
            stem = f"same-sasrec/{name}/{loss}"
            piece = name, arguments.data, loss, arguments.rectools
            record_missing(stem, compare_cost, *piece, arguments.seconds)
            if arguments.quality:
                limits = arguments.quality, arguments.device
                record_missing(f"{stem}-quality", compare_quality, *piece, *limits)


if __name__ == "__main__":
    main()
