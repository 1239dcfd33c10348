"""How long a large CSV file of events takes to load, and how much memory.

    python -m benchmarks.speed.loading [--events 10000000]

Each load runs in a fresh process on one thread, and its time is the processor's. Its
peak memory includes the imports.
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import torch

from benchmarks.records import record
from benchmarks.speed.memory import apart, peak_mb
from hsrec_geo import Dataset
from hsrec_geo.datasets import synthetic

MEAN_LENGTH = 20
EVENTS_PER_ITEM = 100
FORMS = ("unix-times", "shop-export")


def write(folder: Path, count: int) -> None:
    """Writes the events in each form, in time order as a log is, with facts and titles."""
    events, facts, items = synthetic(count // MEAN_LENGTH, count // EVENTS_PER_ITEM, MEAN_LENGTH)
    events = events.sort_values("time", ignore_index=True)
    shop = events.assign(
        time=pd.to_datetime(events["time"], unit="s"), order_id=events.index, quantity=1
    )
    for name, frame in zip((*FORMS, "facts", "items"), (events, shop, facts, items), strict=True):
        pyarrow.csv.write_csv(pa.Table.from_pandas(frame), folder / f"{name}.csv")


def load(folder: Path, form: str) -> dict[str, Any]:
    """Loads one form, and measures it."""
    torch.set_num_threads(1)
    pa.set_cpu_count(1)
    path = folder / f"{form}.csv"
    start = time.process_time()
    data = Dataset.from_files(path, kg=folder / "facts.csv", items=folder / "items.csv")
    seconds = time.process_time() - start
    return {
        "events": len(data.interactions),
        "users": len(data.users),
        "items": len(data.items),
        "file_mb": round(path.stat().st_size / 1e6),
        "seconds": round(seconds, 2),
        "peak_mb": peak_mb(),
    }


def main() -> None:
    """Measures each form, and writes `results/loading.json`."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=10_000_000, help="about how many")
    count = parser.parse_args().events
    with tempfile.TemporaryDirectory() as name:
        apart(write, Path(name), count)
        results = {form: apart(load, Path(name), form) for form in FORMS}
    print(pd.DataFrame(results).T.to_string())
    record("loading", results)


if __name__ == "__main__":
    main()
