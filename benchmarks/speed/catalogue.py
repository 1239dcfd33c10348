"""How the time of one request grows with the catalogue, and what the index loses.

    python -m benchmarks.speed.catalogue [--items 10000 1000000] [--models DIR]

Default `hsrec` trains for one epoch on generated films, with the same number of users and events
whatever the catalogue. Each user is asked for once, on one thread.
"""

import argparse
import tempfile
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from benchmarks.accuracy.retrieval import exact, kept
from benchmarks.records import Result, record
from benchmarks.speed.timing import median_ms
from hsrec_geo import Dataset, Recommender
from hsrec_geo.datasets import synthetic

USERS, TIMED, CHECKED = 50_000, 300, 100
"""The users in the log, and how many of them are timed, and checked against every item's score."""


def trained(items: int, folder: Path) -> Recommender:
    """The model in a folder, where it is first saved if there is none."""
    if not folder.exists():
        data = Dataset.from_frames(*synthetic(USERS, items))
        Recommender(epochs=1, device="cpu").fit(data).save(folder)
    return Recommender.load(folder, device="cpu").warm_up()


def measure(model: Recommender) -> Result:
    """Times and checks a model as it serves, and then without its index."""
    scorer, ids = model.trained.scorer, model.data.users.ids()
    users = iter(np.random.default_rng(0).permutation(ids).tolist())
    result = {"items": len(model.data.items), "events": len(model.data.events), "ways": []}
    reference = exact(model, checked := list(islice(users, CHECKED)))
    for indexed in sorted({scorer.indexed, False}, reverse=True):
        scorer.catalogue.indexed = indexed
        times = median_ms(model.recommend, list(islice(users, TIMED)))
        share = kept(model.recommend(checked), reference)
        result["ways"].append({"indexed": indexed, "one_user_ms": times, "kept": share})
    return result


def main() -> None:
    """Measures, prints and records."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, nargs="+", default=[10_000, 1_000_000])
    parser.add_argument("--models", type=Path, help="keeps the trained models for the next run")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as name:
        folder = arguments.models or Path(name)
        sizes = [measure(trained(items, folder / str(items))) for items in arguments.items]
    print(sizes)
    record("catalogue", {"users": USERS, "sizes": sizes})


if __name__ == "__main__":
    main()
