"""How long serving takes on one thread, beside RecTools' SASRec.

    python -m benchmarks.peers.serving --data DIR --rectools rectools/bin/python [--name ...]

`external/rectools_setup.py` says how to set up the peer. It, and our `sasrec`, get the width,
blocks, heads and window that default `hsrec` has on the data.
"""

import tempfile
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from benchmarks.data_sets import load, options
from benchmarks.peers.comparison import ask, event_table
from benchmarks.records import Result, record_missing
from benchmarks.speed.timing import median_ms
from hsrec_geo import Exported, Recommender

SIZES = {
    "dim": "n_factors",
    "layers": "n_blocks",
    "heads": "n_heads",
    "max_length": "session_max_len",
}
"""The settings that all sides share, and RecTools' names for them."""

BRIEF = {"epochs": 1, "device": "cpu"}
"""Weights do not change the times. The events that are counted do, so all are learned."""


def ours(model: Recommender | Exported, users: list[str], repeats: int) -> Result:
    """Times calls of the public interface, from ids to tables."""
    result = {"all_users_ms": median_ms(lambda _: model.recommend(), range(repeats))}
    result["one_user_ms"] = median_ms(model.warm_up().recommend, users)
    items = model.trained.corpus.items.ids()
    drawn = np.random.default_rng(0).choice(items, len(users))
    model.observe({user: [item] for user, item in zip(users, drawn, strict=True)})
    return result | {"after_event_ms": median_ms(model.recommend, users)}


def exported(model: Recommender) -> Exported:
    """The same model without torch."""
    with tempfile.TemporaryDirectory() as folder:
        model.export(folder)
        return Exported.load(folder)


def compare(name: str, root: Path, python: Path, count: int, repeats: int) -> Result:
    """Times each side."""
    data = load(name, root)
    users = np.random.default_rng(0).permutation(len(data.users))[:count]
    hsrec, ids = Recommender(**BRIEF).fit(data), data.users.ids(users).tolist()
    sizes = {key: getattr(hsrec.model.config, key) for key in SIZES}
    job = {"users": users.tolist(), "sizes": {SIZES[key]: size for key, size in sizes.items()}}
    tables = {"events": event_table(data)}
    export = exported(hsrec)
    return {
        "settings": asdict(hsrec.model.config),
        "hsrec": ours(hsrec, ids, repeats),
        "exported": ours(export, ids, repeats),
        "sasrec": ours(Recommender("sasrec", **BRIEF, **sizes).fit(data), ids, repeats),
        "rectools": ask(python, "rectools_serving", tables, repeats=repeats, **job),
    }


def main() -> None:
    """Measures and records each data set that has no result."""
    parser = options(__doc__)
    parser.add_argument("--rectools", type=Path, required=True, help="the Python that has RecTools")
    parser.add_argument("--users", type=int, default=200, help="how many to time singly")
    parser.add_argument("--repeats", type=int, default=3, help="how often to time all users")
    arguments = parser.parse_args()

    torch.set_num_threads(1)
    for name in arguments.name:
        piece = name, arguments.data, arguments.rectools, arguments.users, arguments.repeats
        record_missing(f"serving/{name}", compare, *piece)


if __name__ == "__main__":
    main()
