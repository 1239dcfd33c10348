"""How long serving takes on one thread, beside RecTools' SASRec.

    python benchmarks/serving.py --data DIR --rectools peer/bin/python

`peers/rectools_setup.py` says how to set up the peer. It is timed with histories of 200 events,
as SASRec's paper has them for MovieLens, and with as many as `hsrec` reads.
"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from common import DATA_SETS, load, record
from comparison import ask, event_table
from peers.timing import median_ms

from hsrec_geo import Dataset, Recommender, models
from hsrec_geo.loader import Histories, Statistics
from hsrec_geo.transforms import Split


def token_model(data: Dataset) -> Recommender:
    """The default model for all of `data`, trained on a few users: weights do not change times."""
    statistics = Statistics.of(Histories.from_graph(data.graph, data.timed))
    config = models.configure("hsrec", epochs=1, device="cpu").fitted(statistics)
    few = data.interactions.user % 100 == 0
    none = torch.zeros_like(few)
    return Recommender("hsrec", **asdict(config)).fit(Split(data, "token", few, none, none))


def ours(model: Recommender, users: list[str], repeats: int) -> dict[str, Any]:
    """Times calls of the public interface, from ids to tables."""
    events = [{user: [model.recommend(user, 1)["item"][0]]} for user in users]
    return {
        "settings": asdict(model.model.config),
        "one_user_ms": median_ms(model.recommend, users),
        "explain_ten_items_ms": median_ms(model.explain, users),
        "all_users_ms": median_ms(lambda _: model.recommend(), range(repeats)),
        "observe_one_event_ms": median_ms(model.observe, events),
    }


def main() -> None:
    """Measures, prints and records."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of the data sets")
    parser.add_argument("--name", choices=DATA_SETS, default="ml-1m", help="which one")
    parser.add_argument("--rectools", type=Path, help="the Python that has RecTools")
    parser.add_argument("--users", type=int, default=200, help="how many to time singly")
    parser.add_argument("--repeats", type=int, default=3, help="how often to time all users")
    arguments = parser.parse_args()

    torch.set_num_threads(1)
    data = load(arguments.name, arguments.data)
    users = np.random.default_rng(0).permutation(len(data.users))[: arguments.users]
    model = token_model(data)
    own = ours(model, data.users.ids(users).tolist(), arguments.repeats)
    result: dict[str, Any] = {"data": arguments.name, "users": len(users), "hsrec": own}
    if arguments.rectools:
        lengths = sorted({200, model.model.config.max_length}, reverse=True)
        job = {"users": users.tolist(), "lengths": lengths, "repeats": arguments.repeats}
        tables = {"events": event_table(data)}
        result["rectools"] = ask(arguments.rectools, "rectools_serving", tables, **job)
    print(json.dumps(result, indent=1))
    record(f"serving-{arguments.name}", result)


if __name__ == "__main__":
    main()
