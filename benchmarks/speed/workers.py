"""Two workers on hosts of their own, against one process: memory, traffic and accuracy.

    python -m benchmarks.speed.workers --data DIR [--only PIECE ...] [--logs DIR]

The hosts are network namespaces, so it needs Linux, root and iproute2.

`memory` starts `hsrec train` on a smaller and a larger generated log with the same catalogue. What
a process holds more of the larger one, after some steps, is its event memory.
`accuracy` is `hsrec evaluate` with default settings.
`sharded-memory` and `sharded-accuracy` are of `train --sharded`, on files that are divided by user.
The latter is Beauty's job of `accuracy/jobs.py`.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pyarrow.csv

from benchmarks.accuracy.tasks import Task, measure
from benchmarks.data_sets import file_arguments, options
from benchmarks.records import Result, record
from benchmarks.speed.hosts import bytes_sent, run_python
from benchmarks.speed.logs import Enough, generated_log, log_files, watching_steps
from benchmarks.speed.memory import peak_mb, resident_mb
from hsrec_geo import Recommender, cli
from hsrec_geo.train.trainer import Trainer

EVENTS, ITEMS, STEPS = (16_000_000, 32_000_000), 1_000_000, 20
"""Half of either log is some whole blocks, so that each process treats both alike."""

PROBE = "from benchmarks.speed.workers import probe; probe()"


def probe() -> None:
    """Runs the command line's arguments as `hsrec` does, for `STEPS` steps, and prints figures."""
    sent, tables, run = [], [], Trainer.run

    def noting_tables(trainer: Trainer, *arguments: Any) -> None:
        tables.extend(table.nbytes for table in trainer.large)
        run(trainer, *arguments)

    def watch(done: int, steps: int) -> None:
        sent.append(bytes_sent())
        if done == min(STEPS, steps):
            memory = {"resident_mb": resident_mb(), "peak_mb": peak_mb()}
            step = (sent[-1] - sent[0]) / max(done - 1, 1)
            print(json.dumps(memory | {"tables_mb": sum(tables) / 1e6, "step_mb": step / 1e6}))
            raise Enough

    with watching_steps(watch), patch.object(Trainer, "run", noting_tables):
        sys.exit(cli.main(sys.argv[1:]))


def memory(logs: Path | None, sharded: bool = False) -> Result:
    """For each log, the figures of each of two workers and, unless `sharded`, of one process."""
    runs = []
    for events in EVENTS:
        with generated_log(events, ITEMS, logs) as folder:
            log, facts, items = log_files(folder)
            data = [str(divide(log)), "--sharded"] if sharded else [str(log)]
            train = ["train", *data, f"--kg={facts}", f"--items={items}", "--set=device=cpu"]
            command = ["-c", PROBE, *train, f"--out={folder / 'model'}"]
            printed = run_python(command, 2) + ([] if sharded else run_python(command, 1))
        figures = dict(zip(("first", "second", "alone"), map(json.loads, printed), strict=False))
        print(events, figures, flush=True)
        runs.append({"events": events} | figures)
    return {"items": ITEMS, "steps": STEPS, "runs": runs}


def accuracy(root: Path, name: str) -> Result:
    """The report of one process, and that of two workers."""
    command = ["-m", "hsrec_geo.cli", "evaluate", *file_arguments(name, root), "--json"]
    command += ["--split=last-event", "--set=device=cpu"]
    reports = [json.loads(run_python(command, workers)[0]) for workers in (1, 2)]
    return {"data": name, "alone": reports[0], "two": reports[1]}


def divide(log: Path) -> Path:
    """Writes a folder of two parts beside a CSV file, each with every other user."""
    (folder := log.with_suffix("")).mkdir(exist_ok=True)
    table = pyarrow.csv.read_csv(log)
    half = table["user"].dictionary_encode().combine_chunks().indices.to_numpy() % 2
    for part in (0, 1):
        pyarrow.csv.write_csv(table.filter(half == part), folder / f"part-{part}.csv")
    return folder


def sharded_accuracy(root: Path) -> Result:
    """The metrics of the lists of a model that two workers have trained."""
    task = Task.of("amazon-beauty", root)
    with tempfile.TemporaryDirectory() as name:
        task.events.to_csv(log := Path(name, "events.csv"), index=False)
        command = ["-m", "hsrec_geo.cli", "train", str(divide(log)), "--sharded"]
        command += [f"--{role}={file}" for role, file in task.tables.items()]
        run_python([*command, f"--out={name}/model", "--set=device=cpu"], 2)
        model = Recommender.load(Path(name, "model"))
    lists = model.recommend(
        list(task.truth), histories=task.past[task.past["user"].isin(task.truth)]
    )
    return measure(lists, task.truth)


def main() -> None:
    """Measures and records."""
    parser = options(__doc__, ("memory", "accuracy", "sharded-memory", "sharded-accuracy"))
    parser.add_argument("--logs", type=Path, help="a folder that keeps the generated files")
    parser.set_defaults(name=["beauty"])
    arguments = parser.parse_args()
    if "memory" in arguments.only:
        record("workers/memory", memory(arguments.logs))
    if "sharded-memory" in arguments.only:
        record("workers/sharded-memory", memory(arguments.logs, sharded=True))
    if "sharded-accuracy" in arguments.only:
        record("workers/sharded-accuracy", sharded_accuracy(arguments.data))
    for name in arguments.name if "accuracy" in arguments.only else ():
        record(f"workers/accuracy-{name}", accuracy(arguments.data, name))


if __name__ == "__main__":
    main()
