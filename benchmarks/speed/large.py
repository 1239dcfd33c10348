"""A large log on one machine: loading it, and then a share of an epoch of default `hsrec`.

    python -m benchmarks.speed.large --events 100000000 [--share 0.02] [--whole] [--logs DIR]

The log is a generated CSV file, with 20 events a user and 100 an item. It is read in a fresh
process on one thread, and times are the processor's. With `--whole`, all that ends a training
follows: validation, the gates, the same share of the refit, and saving.
"""

import argparse
import math
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pyarrow as pa
import torch

from benchmarks.records import record
from benchmarks.speed.logs import Enough, generated_log, log_files, watching_steps
from benchmarks.speed.memory import apart, peak_mb
from hsrec_geo import Dataset, Recommender
from hsrec_geo.loader.shards import ShardLoader

EVENTS_PER_ITEM = 100


def measure(name: str, folder: Path, share: float, whole: bool) -> None:
    """Records the seconds and the peak memory as each stage ends, so that a stop loses none."""
    torch.set_num_threads(1)
    pa.set_cpu_count(1)
    started, stages, epoch = time.process_time(), {}, ShardLoader.epoch

    def reached(stage: str) -> None:
        if stage not in stages:
            stages[stage] = {"seconds": time.process_time() - started, "peak_mb": peak_mb()}
            print(stage, stages[stage], flush=True)
            record(name, sizes | {"share": share, "stages": stages})

    def short_epoch(*arguments: Any) -> Any:
        steps, lessons = epoch(*arguments)
        return math.ceil(share * steps), lessons

    def watch(done: int, steps: int) -> None:
        reached("first_step")
        if done == steps:
            reached("last_step")
            if not whole:
                raise Enough

    files = log_files(folder)
    data = Dataset.from_files(*files)
    sizes = {"users": len(data.users), "items": len(data.items), "events": len(data.interactions)}
    sizes["file_mb"] = round(files[0].stat().st_size / 1e6)
    reached("load")
    with watching_steps(watch), patch.object(ShardLoader, "epoch", short_epoch):
        Recommender(epochs=1, device="cpu").fit(data).save(folder / "model")
        reached("saved")


def main() -> None:
    """Measures, prints and records."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=10_000_000, help="about how many")
    parser.add_argument("--share", type=float, default=0.02, help="of an epoch's steps")
    parser.add_argument("--whole", action="store_true", help="go on to the end, and save")
    parser.add_argument("--logs", type=Path, help="a folder that keeps the generated files")
    arguments = parser.parse_args()
    events = arguments.events
    with generated_log(events, events // EVENTS_PER_ITEM, arguments.logs) as folder:
        apart(measure, f"large/{events}", folder, arguments.share, arguments.whole)


if __name__ == "__main__":
    main()
