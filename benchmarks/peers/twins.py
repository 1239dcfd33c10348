"""Seconds an epoch of each baseline, beside its twin in RecBole, on one thread.

    python -m benchmarks.peers.twins --data DIR --recbole PYTHON [--name ...] [--only ...]

`external/recbole_training.py` says how to set up the peer. Both sides have the same sizes, loss,
dropout, window and events a batch. The loss is BPR, except that RecBole's NeuMF has only binary
cross-entropy. Its NARM has one GRU, where ours has the paper's two. RecBole 1.2.1 has no TiSASRec
and no tensor model.

RecBole encodes a window for each event, where we predict every event of a window in one pass, so
its sequential epochs take minutes. Its batches are shuffled and of one size: they are timed for
`--seconds` and scaled to an epoch, and `epochs_timed` records the share. Our epochs are whole.
"""

from pathlib import Path
from typing import Any, NamedTuple

import torch

from benchmarks.accuracy.plan import Variant
from benchmarks.data_sets import load, options
from benchmarks.peers.comparison import ask, event_table
from benchmarks.records import Result, record_missing
from benchmarks.speed.epochs import pace

DIM, HIDDEN, WINDOW, BATCH, DROPOUT = 64, 100, 50, 2048, 0.2

OURS = {"dim": DIM, "batch_events": BATCH, "dropout": DROPOUT, "loss": "bpr"}
THEIRS = {"MAX_ITEM_LIST_LENGTH": WINDOW, "train_batch_size": BATCH}
_RECURRENT = {"embedding_size": DIM, "hidden_size": HIDDEN, "loss_type": "BPR"}


class Twin(NamedTuple):
    """RecBole's name for a model, and the settings that make the two alike."""

    name: str
    ours: dict[str, Any]
    theirs: dict[str, Any]


TWINS = {
    "bpr": Twin("BPR", {}, {"embedding_size": DIM}),
    "ncf": Twin(
        "NeuMF",
        {"hidden": DIM, "loss": "bce"},
        {
            "mf_embedding_size": DIM,
            "mlp_embedding_size": DIM,
            "mlp_hidden_size": [DIM],
            "dropout_prob": DROPOUT,
            "train_batch_size": 2 * BATCH,  # It counts an event's negative as a row.
        },
    ),
    "gru4rec": Twin(
        "GRU4Rec", {"max_length": WINDOW, "hidden": HIDDEN}, _RECURRENT | {"dropout_prob": DROPOUT}
    ),
    "narm": Twin(
        "NARM",
        {"max_length": WINDOW, "hidden": HIDDEN, "attention_dim": HIDDEN},
        _RECURRENT | {"dropout_probs": [DROPOUT, DROPOUT]},
    ),
    "sasrec": Twin(
        "SASRec",
        {"max_length": WINDOW, "layers": 2, "heads": 1},
        {
            "hidden_size": DIM,
            "inner_size": DIM,
            "n_layers": 2,
            "n_heads": 1,
            "hidden_dropout_prob": DROPOUT,
            "attn_dropout_prob": 0.0,
            "loss_type": "BPR",
        },
    ),
}


def compare(name: str, root: Path, model: str, python: Path, seconds: float) -> Result:
    """Times one model and its twin."""
    split = load(name, root).split("last-event")
    twin = TWINS[model]
    tables = {"events": event_table(split.data, split.train)}
    job = {"model": twin.name, "settings": THEIRS | twin.theirs, "limits": {"seconds": seconds}}
    return {
        "ours": pace(Variant(model, OURS | twin.ours), split, seconds),
        "recbole": ask(python, "recbole_training", tables, **job),
    }


def main() -> None:
    """Measures and records each piece that has no result."""
    parser = options(__doc__, TWINS)
    parser.add_argument("--recbole", type=Path, required=True, help="the Python that has RecBole")
    parser.add_argument("--seconds", type=float, default=10, help="how long to time each side")
    arguments = parser.parse_args()

    torch.set_num_threads(1)
    for name in arguments.name:
        for model in arguments.only:
            piece = name, arguments.data, model, arguments.recbole, arguments.seconds
            record_missing(f"twins/{name}/{model}", compare, *piece)


if __name__ == "__main__":
    main()
