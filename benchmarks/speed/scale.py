"""How time and memory grow with the data: loading, training, validating and recommending.

    python -m benchmarks.speed.scale --events 1000000 [--share 0.05]

The data is generated, with a tenth as many items as events and as many facts. The popularity of
items and of entities follows a power law. Default `hsrec` runs in a fresh process on one thread.
With `--share`, only that share of the users is trained on, over the whole catalogue and graph, and
the epoch's time is scaled by the number of steps.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from benchmarks.records import record
from benchmarks.speed.memory import apart, peak_mb
from hsrec_geo import Dataset, Recommender
from hsrec_geo.datasets import synthetic
from hsrec_geo.evaluation import Cases, rank_targets
from hsrec_geo.loader import Histories, Statistics
from hsrec_geo.models import configure
from hsrec_geo.ranking import Ranker

MEAN_LENGTH, USERS_SERVED, RELATIONS = 20, 2000, 8


def write(folder: Path, count: int) -> None:
    """The generator's events and facts, with more facts on tags whose degrees are skewed."""
    events, facts, items = synthetic(count // MEAN_LENGTH, count // 10, MEAN_LENGTH)
    rng, size = np.random.default_rng(0), count - len(facts)
    tag = (len(items) / 2) ** rng.random(size) // 1
    tags = {
        "head": items["item"].to_numpy()[rng.integers(len(items), size=size)],
        "relation": "tag" + pd.Series(tag % RELATIONS, dtype=int).astype(str),
        "tail": "tag:" + pd.Series(tag, dtype=int).astype(str),
    }
    tables = {"events": events, "kg": pd.concat([facts, pd.DataFrame(tags)]), "items": items}
    for name, table in tables.items():
        table.to_parquet(folder / f"{name}.parquet", index=False)


def measure(folder: Path, share: float) -> dict[str, Any]:
    """Each stage's seconds, and the peak memory up to its end."""
    torch.set_num_threads(1)
    stages: dict[str, dict[str, float]] = {}

    def timed(name: str, work: Callable[[], Any]) -> Any:
        started, result = time.perf_counter(), work()
        stages[name] = {"seconds": time.perf_counter() - started, "peak_mb": peak_mb()}
        print(name, stages[name], flush=True)
        return result

    files = {name: folder / f"{name}.parquet" for name in ("events", "kg", "items")}
    data = timed("load", lambda: Dataset.from_files(**files))
    split, user = data.split(), data.interactions.user
    histories = Histories.from_graph(data.graph, data.timed, split.train)
    settings = asdict(configure("hsrec", epochs=1, device="cpu").fitted(Statistics.of(histories)))
    train = split.train & (user < share * len(data.users))
    scaled = int(split.train.sum()) / int(train.sum())
    steps = round(int((histories.length - 1).sum()) / settings["batch_events"])
    part = replace(split, train=train, valid=torch.zeros_like(train))
    del histories

    model = timed("fit", lambda: Recommender(**settings).fit(part))
    cases = Cases.of(data, split.valid & (user < USERS_SERVED))
    timed("validate", lambda: rank_targets(Ranker(model.model), cases))
    timed("recommend", lambda: model.recommend(data.users.ids()[:USERS_SERVED]))
    (epoch,) = model.outcome.epochs
    sizes = {"users": len(data.users), "items": len(data.items), "events": len(user)}
    return sizes | {
        "facts": data.graph.num_edges - len(user),
        "share": share,
        "stages": stages,
        "epoch_seconds": epoch.train_seconds * scaled,
        "step_seconds": epoch.train_seconds * scaled / steps,
        "validation_seconds": stages["validate"]["seconds"],
        "setup_seconds": stages["fit"]["seconds"] - epoch.train_seconds,
    }


def main() -> None:
    """Measures, prints and records."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000, help="about how many")
    parser.add_argument("--share", type=float, default=1.0, help="of the users, to train on")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        apart(write, Path(name), arguments.events)
        result = apart(measure, Path(name), arguments.share)
    print(result)
    record(f"scale/{arguments.events}", result)


if __name__ == "__main__":
    main()
