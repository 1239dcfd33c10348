"""How much of the true top 10 survives fetching by the exported vectors, and then ranking.

    python -m benchmarks.accuracy.retrieval --model DIR

The vectors leave out the paths' part of a score. An exact inner-product search stands for the
index. Seen items are dropped after fetching, so they use up places, as with a plain index.
"""

import argparse
import json
import tempfile
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from benchmarks.records import record
from hsrec_geo import Recommender

FETCHED = (10, 50, 100, 200, 500)


def fetch(model: Recommender, count: int) -> pd.DataFrame:
    """Searches the exported files for a sample of users: user, item, and place from 0."""
    with tempfile.TemporaryDirectory() as folder:
        items, users = map(pd.read_parquet, model.export(folder))
    users = users.sample(min(count, len(users)), random_state=0)
    items = items[items["available"]]
    scores = torch.from_numpy(np.stack(users["vector"]) @ np.stack(items["vector"]).T)
    best = scores.topk(min(max(FETCHED), len(items))).indices.numpy()
    row, place = np.indices(best.shape).reshape(2, -1)
    ids = {"user": users["user"].to_numpy()[row], "item": items["item"].to_numpy()[best.ravel()]}
    return pd.DataFrame(ids | {"place": place})


def main() -> None:
    """Measures, prints and records."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, required=True, help="saved by `hsrec train`")
    parser.add_argument("--users", type=int, default=5000, help="how many to sample")
    parser.add_argument("--name", default="beauty", help="of the data, for the result's file")
    arguments = parser.parse_args()

    model = Recommender.load(arguments.model, device="cpu")
    fetched = fetch(model, arguments.users)
    # Ranking uses the true scores, so an item of the true top 10 survives if it is fetched at all.
    truth = model.recommend(fetched["user"].unique()).merge(fetched, "left", ["user", "item"])
    shares = {n: (truth["place"] < n).groupby(truth["user"]).mean() for n in FETCHED}
    result = {
        "data": arguments.name,
        "settings": asdict(model.model.config),
        "users": truth["user"].nunique(),
        "top_10_kept": {n: share.mean() for n, share in shares.items()},
        "standard_error": {n: share.sem() for n, share in shares.items()},
    }
    print(json.dumps(result, indent=1))
    record(f"retrieval-{arguments.name}", result)


if __name__ == "__main__":
    main()
