"""What retrieval costs: its lists beside those that scoring every item gives.

    python -m benchmarks.accuracy.retrieval --data DIR [--task amazon-beauty ...]

Default `hsrec` trains for `--epochs` on each task's earlier cut. These catalogues are too small to
get an index, so for one row it is forced on them.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.accuracy.tasks import TASKS, Task, measure
from benchmarks.records import Result, record
from hsrec_geo import Recommender
from hsrec_geo.ranking.rules import Rules
from hsrec_geo.serving import ask

FETCHED = 100


def exact(model: Recommender, users: list[str]) -> pd.DataFrame:
    """Each user's best ten, where every item is a candidate."""
    trained, scorer = model.trained, model.trained.scorer
    query, rules = ask(trained, users), Rules(len(trained.corpus.items), whole=True)
    best = scorer.lists(query, 10, rules, scorer.traits.filter_seen)
    items = trained.corpus.items.ids(best.item)
    return pd.DataFrame({"user": query.ids[best.row], "rank": best.rank, "item": items})


def kept(lists: pd.DataFrame, reference: pd.DataFrame) -> float:
    """The share of the `reference` that is in the `lists`."""
    return len(reference.merge(lists, on=["user", "item"])) / len(reference)


def by_vectors(model: Recommender, users: list[str]) -> pd.DataFrame:
    """The best ten of the items that the exported vectors fetch. Seen ones use up places."""
    items = model.item_vectors()
    best = np.argsort(-model.user_vectors(users).to_numpy() @ items.to_numpy().T)[:, :FETCHED]
    fetched = {"user": np.repeat(users, best.shape[1]), "item": items.index[best.ravel()]}
    return model.recommend(users, allow=pd.DataFrame(fetched))


def compare(name: str, root: Path, epochs: int, count: int) -> Result:
    """Trains, and lists for a sample of the users in each way."""
    task = Task.of(name, root, earlier=True)
    model = Recommender(epochs=epochs, device="cpu").fit(task.data)
    users = np.random.default_rng(0).permutation(list(task.truth))[:count].tolist()
    ways = {"exact": exact(model, users), "served": model.recommend(users)}
    ways["vectors"] = by_vectors(model, users)
    model.trained.scorer.catalogue.indexed = True
    ways["indexed"] = model.recommend(users)
    truth = {user: task.truth[user] for user in users}
    return {"task": name, "epochs": epochs, "items": len(task.data.items)} | {
        way: measure(lists, truth) | {"kept": kept(lists, ways["exact"])}
        for way, lists in ways.items()
    }


def main() -> None:
    """Measures, prints and records."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of the data sets")
    parser.add_argument("--task", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--users", type=int, default=3000, help="how many to sample")
    arguments = parser.parse_args()
    for name in arguments.task:
        result = compare(name, arguments.data, arguments.epochs, arguments.users)
        print(result, flush=True)
        record(f"retrieval/{name}", result)


if __name__ == "__main__":
    main()
