"""The time of every command and public call, on generated data of unusual shapes.

    python benchmarks/wide.py [--events 10000 100000]

One thread. Each call is timed once, with default `hsrec` trained for one epoch.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from comparison import record_missing

from hsrec_geo import Dataset, Recommender
from hsrec_geo.datasets import synthetic

SHAPES = {"long": 1000, "short": 4, "hub": 20, "relations": 20}
"""Each one's events a user. `hub` has a fact on every item, and `relations` 300 relations."""


def generate(shape: str, count: int) -> tuple[pd.DataFrame, ...]:
    """Events, facts and items."""
    length = SHAPES[shape]
    events, facts, items = synthetic(count // length, max(count // 20, 4 * length), length)
    if shape == "hub":
        extra = pd.DataFrame({"head": items["item"], "relation": "shop", "tail": "shop:ours"})
    elif shape == "relations":
        head = items["item"].repeat(10).to_numpy()
        tag = pd.Series(np.random.default_rng(0).integers(3000, size=len(head)))
        relation, tail = "r" + (tag % 300).astype(str), "tag:" + tag.astype(str)
        extra = pd.DataFrame({"head": head, "relation": relation, "tail": tail})
    else:
        extra = facts[:0]
    return events, pd.concat([facts, extra]), items


def measure(shape: str, count: int) -> dict[str, Any]:
    """Seconds a call."""
    seconds: dict[str, float] = {}

    def timed(name: str, work: Callable[..., Any], *arguments: Any) -> Any:
        started, result = time.perf_counter(), work(*arguments)
        seconds[name] = time.perf_counter() - started
        return result

    events, facts, items = generate(shape, count)
    data = timed("from_frames", Dataset.from_frames, events, facts, items)
    timed("summary", data.summary)
    split = timed("split", data.split)
    model = timed("fit", Recommender(epochs=1, device="cpu").fit, split)
    timed("evaluate", model.evaluate, split)
    timed("recommend, all", model.recommend)
    timed("recommend, one", model.recommend, "1")
    timed("rank", model.rank, ["f1", "f2"], "1")
    timed("explain", lambda: model.explain("1").to_html())
    timed("similar", model.similar, "f1")
    timed("observe", model.observe, {"1": ["f2"]})
    timed("add_items", model.add_items, pd.DataFrame({"item": ["new"]}))
    timed("forget", model.forget, "2")
    with tempfile.TemporaryDirectory() as folder:
        timed("export", model.export, Path(folder, "vectors"))
        timed("save", model.save, saved := Path(folder, "model"))
        timed("load", Recommender.load, saved)
        for words in (["--help"], ["recommend", saved, "--user", "1"]):
            command = [sys.executable, "-m", "hsrec_geo.cli", *words]
            timed(f"hsrec {words[0]}", lambda c=command: subprocess.check_output(c))
    return {"shape": shape, "events": count, "seconds": seconds}


def main() -> None:
    """Measures and records each piece that has no result."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs="+", default=[10_000, 100_000])
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    Recommender(epochs=1, device="cpu").fit(Dataset.from_frames(*synthetic(20)))  # lazy imports
    for count in arguments.events:
        for shape in SHAPES:
            record_missing(f"wide/{shape}-{count}", measure, shape, count)


if __name__ == "__main__":
    main()
