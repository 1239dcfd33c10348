"""How long serving takes on one thread, beside RecTools' SASRec.

    python benchmarks/serving.py --data DIR --rectools peer/bin/python

`peers/rectools_serving.py` says how to set up the peer. It is timed with histories of 200 events,
as SASRec's paper has them for MovieLens, and with as many as `hsrec` reads.
"""

import argparse
import json
import subprocess
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from common import DATA_SETS, load, record
from peers.timing import median_ms

from hsrec_geo import Dataset, Recommender, models
from hsrec_geo.loader import Histories, Statistics
from hsrec_geo.transforms import Split

PEER = Path(__file__).parent / "peers" / "rectools_serving.py"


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


def theirs(
    python: Path, data: Dataset, users: np.ndarray, lengths: list[int], repeats: int
) -> dict[str, Any]:
    """Times RecTools on the same events and users."""
    events = data.interactions
    frame = pd.DataFrame({"user_id": events.user, "item_id": events.item, "datetime": events.time})
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(file := Path(folder) / "events.csv", index=False)
        command = [python, PEER, file, "--users", *users, "--lengths", *lengths]
        output = subprocess.check_output([*map(str, command), f"--repeats={repeats}"])
    return json.loads(output)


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
        result["rectools"] = theirs(arguments.rectools, data, users, lengths, arguments.repeats)
    print(json.dumps(result, indent=1))
    record(f"serving-{arguments.name}", result)


if __name__ == "__main__":
    main()
