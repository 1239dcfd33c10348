"""The time of every command and public call, on generated data of unusual shapes.

    python -m benchmarks.speed.wide [--events 5000 50000]

One thread. Each call is timed once, with default `hsrec` trained for one epoch.
"""

import argparse
import io
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir, redirect_stdout
from typing import Any

import numpy as np
import pandas as pd
import torch

from benchmarks.records import record_missing
from hsrec_geo import Dataset, Exported, Recommender, cli
from hsrec_geo.datasets import synthetic

SHAPES = {"long": 1000, "sessions": 2, "baskets": 1000, "hub": 20, "relations": 20}
"""Each one's events a user. `baskets` puts those in two orders, `hub` has one fact and one word on
every item, and `relations` has 300 of them."""

WARM_UP = [("hub", 1000)]
"""Measured first and not recorded, so that no figure holds a lazy import."""

DATA = "events.csv --kg facts.csv --items items.csv"
TRAINING = f"{DATA} --set epochs=1 --set device=cpu"
COMMANDS = [
    f"inspect {DATA}",
    f"evaluate {TRAINING}",
    f"compare {TRAINING} --models sasrec popular --seeds 1",
    f"tune {TRAINING} --model sasrec --trials 1",
    f"train {TRAINING} --out model",
    "recommend model --all --out all.csv",
    "recommend model --all --shard 0/4 --out part.csv",
    "similar model --item f1",
    "explain model --user 1 --html page.html",
    "export model --out exported",
]

Timed = Callable[..., Any]
"""Takes a name, a function and its arguments, and notes the time of that call."""


def generate(shape: str, count: int) -> tuple[pd.DataFrame, ...]:
    """Events, facts and items."""
    length = SHAPES[shape]
    events, facts, items = synthetic(count // length, max(count // 20, 4 * length), max(length, 3))
    events = events.groupby("user").head(2) if shape == "sessions" else events
    if shape == "baskets":
        own = events.groupby("user")
        basket = own.cumcount() * 2 // own["item"].transform("size")
        events["time"] = events["time"].min() + 86_400 * (basket * own.ngroups + own.ngroup())
    if shape == "hub":
        items["title"] = "Ours: " + items["title"]
        extra = pd.DataFrame({"head": items["item"], "relation": "shop", "tail": "shop:ours"})
    elif shape == "relations":
        head = items["item"].repeat(10).to_numpy()
        tag = pd.Series(np.random.default_rng(0).integers(3000, size=len(head)))
        relation, tail = "r" + (tag % 300).astype(str), "tag:" + tag.astype(str)
        extra = pd.DataFrame({"head": head, "relation": relation, "tail": tail})
    else:
        extra = facts[:0]
    return events, pd.concat([facts, extra]), items


def time_calls(
    timed: Timed, events: pd.DataFrame, facts: pd.DataFrame, items: pd.DataFrame
) -> None:
    """The Python interface."""
    data = timed("from_frames", Dataset.from_frames, events, facts, items)
    timed("from_files", Dataset.from_files, "events.csv", "facts.csv", "items.csv")
    timed("from_graph", Dataset.from_graph, data.graph)
    timed("summary", data.summary)
    split = timed("split", data.split, "global-time")
    model = timed("fit", Recommender(epochs=1, device="cpu").fit, split)
    timed("evaluate", model.evaluate, split)
    timed("recommend, all", model.recommend)
    timed("recommend, one", model.recommend, "1")
    timed("warm_up", model.warm_up)
    timed("recommend, warm", model.recommend, "2")
    timed("recommend, cart", lambda: model.recommend("1", cart=["f1", "f2"]))
    timed("recommend, at", lambda: model.recommend("1", at=int(events["time"].median())))
    timed("recommend, max_per", lambda: model.recommend("1", max_per={"director": 1}))
    timed("rank", model.rank, ["f1", "f2"], "1")
    timed("explain", lambda: model.explain("1").to_html())
    timed("similar", model.similar, "f1")
    timed("item_vectors", model.item_vectors)
    timed("user_vectors", model.user_vectors)
    timed("observe", model.observe, {"1": ["f2"]})
    timed("add_items", model.add_items, pd.DataFrame({"item": ["new"]}))
    timed("forget", model.forget, "2")
    timed("export", model.export, "vectors")
    exported = timed("Exported.load", Exported.load, "vectors")
    timed("Exported.recommend, all", exported.recommend)
    timed("save", model.save, "saved")
    timed("load", Recommender.load, "saved")
    timed("update", lambda: model.update(epochs=1))

    held = np.arange(len(facts)) % 20 == 0
    data = Dataset.from_frames(events[:100], facts[~held], items)
    scorer = Recommender(completion="distmult", epochs=1, device="cpu").fit(data)
    timed("complete", scorer.complete, "f1", "director")
    timed("evaluate_facts", scorer.evaluate_facts, facts[held])


def run(command: str) -> None:
    """A command in this process, and so without the time that it takes to start."""
    with redirect_stdout(io.StringIO()):
        if status := cli.main([*command.split(), "--quiet"]):
            sys.exit(status)


def measure(shape: str, count: int) -> dict[str, Any]:
    """Seconds a call."""
    seconds: dict[str, float] = {}

    def timed(name: str, work: Callable[..., Any], *arguments: Any) -> Any:
        started, result = time.perf_counter(), work(*arguments)
        seconds[name] = time.perf_counter() - started
        return result

    tables = generate(shape, count)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, table in zip(("events", "facts", "items"), tables, strict=True):
            table.to_csv(f"{name}.csv", index=False)
        time_calls(timed, *tables)
        for command in COMMANDS:
            timed(f"hsrec {command.split()[0]}" + " --shard" * ("--shard" in command), run, command)
        apart = [sys.executable, "-m", "hsrec_geo.cli", "recommend", "model", "--user=1"]
        timed("hsrec recommend --user, from start to exit", subprocess.check_output, apart)
    return {"shape": shape, "events": count, "seconds": seconds}


def main() -> None:
    """Measures and records each piece that has no result."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs="+", default=[5_000, 50_000])
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    for piece in WARM_UP:
        measure(*piece)
    for count in arguments.events:
        for shape in SHAPES:
            record_missing(f"wide/{shape}-{count}", measure, shape, count)


if __name__ == "__main__":
    main()
