"""How long serving takes on one thread, beside RecTools' SASRec.

    python -m benchmarks.peers.serving --data DIR --rectools rectools/bin/python [--name ...]

`external/rectools_setup.py` says how to set up the peer. It, and our `sasrec`, get the width,
blocks, heads and window that default `hsrec` has on the data.
"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchmarks.data_sets import load, options
from benchmarks.peers.comparison import ask, event_table
from benchmarks.records import Result, record_missing
from benchmarks.speed.timing import median_ms
from hsrec_geo import Dataset, Recommender, models
from hsrec_geo.loader import Histories, Statistics
from hsrec_geo.transforms import Split

SIZES = {
    "dim": "n_factors",
    "layers": "n_blocks",
    "heads": "n_heads",
    "max_length": "session_max_len",
}
"""The settings that all sides share, and RecTools' names for them."""


def token_model(data: Dataset, name: str, **settings: Any) -> Recommender:
    """The model for all of `data`, trained on a few users: weights do not change times."""
    statistics = Statistics.of(Histories.from_graph(data.graph, data.timed))
    config = models.configure(name, epochs=1, device="cpu", **settings).fitted(statistics)
    few = data.interactions.user % 100 == 0
    none = torch.zeros_like(few)
    return Recommender(name, **asdict(config)).fit(Split(data, "token", few, none, none))


def ours(model: Recommender, users: list[str], repeats: int) -> Result:
    """Times calls of the public interface, from ids to tables."""
    return {
        "settings": asdict(model.model.config),
        "one_user_ms": median_ms(model.recommend, users),
        "all_users_ms": median_ms(lambda _: model.recommend(), range(repeats)),
    }


def compare(name: str, root: Path, python: Path, count: int, repeats: int) -> Result:
    """Times the three models."""
    data = load(name, root)
    users = np.random.default_rng(0).permutation(len(data.users))[:count]
    hsrec, ids = token_model(data, "hsrec"), data.users.ids(users).tolist()
    sizes = {key: getattr(hsrec.model.config, key) for key in SIZES}
    job = {"users": users.tolist(), "sizes": {SIZES[key]: size for key, size in sizes.items()}}
    tables = {"events": event_table(data)}
    return {
        "hsrec": ours(hsrec, ids, repeats),
        "sasrec": ours(token_model(data, "sasrec", **sizes), ids, repeats),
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
