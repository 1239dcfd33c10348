"""A large log on one machine: loading it, and then a share of an epoch of default `hsrec`.

    python -m benchmarks.speed.large --events 100000000 [--share 0.05]

The log is a generated CSV file, with 20 events a user and 100 an item. It is read in a fresh
process on one thread, and times are the processor's. With `--whole`, one epoch is followed by all
that ends a training: the gates, the refit and saving.
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import pyarrow as pa
import torch

from benchmarks.records import record
from benchmarks.speed.logs import Enough, watching_steps, write_log
from benchmarks.speed.memory import apart, peak_mb
from hsrec_geo import Dataset, Recommender

EVENTS_PER_ITEM = 100


def measure(folder: Path, share: float | None) -> dict[str, Any]:
    """The seconds and the peak memory up to the end of each stage."""
    torch.set_num_threads(1)
    pa.set_cpu_count(1)
    started, stages = time.process_time(), {}

    def reached(stage: str) -> None:
        stages[stage] = {"seconds": time.process_time() - started, "peak_mb": peak_mb()}
        print(stage, stages[stage], flush=True)

    def watch(done: int, steps: int) -> None:
        if "first_step" not in stages:
            reached("first_step")
        if share and done >= share * steps:
            raise Enough

    files = [folder / f"{name}.csv" for name in ("events", "facts", "items")]
    data = Dataset.from_files(*files)
    reached("load")
    with watching_steps(watch):
        Recommender(epochs=1, device="cpu").fit(data).save(folder / "model")
    reached("end")
    sizes = {"users": len(data.users), "items": len(data.items), "events": len(data.interactions)}
    file_mb = round(files[0].stat().st_size / 1e6)
    return sizes | {"file_mb": file_mb, "share": share, "stages": stages}


def main() -> None:
    """Measures, prints and records."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=10_000_000, help="about how many")
    parser.add_argument("--share", type=float, default=0.05, help="of an epoch's steps")
    parser.add_argument("--whole", action="store_true", help="train to the end, and save")
    arguments = parser.parse_args()
    events, share = arguments.events, None if arguments.whole else arguments.share
    with tempfile.TemporaryDirectory() as name:
        apart(write_log, Path(name), events, events // EVENTS_PER_ITEM)
        result = apart(measure, Path(name), share)
    record(f"large/{events}{'-whole' * arguments.whole}", result)


if __name__ == "__main__":
    main()
