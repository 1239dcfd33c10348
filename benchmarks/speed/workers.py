"""Two workers on hosts of their own, against one process: memory, traffic and accuracy.

    python -m benchmarks.speed.workers --data DIR [--only memory accuracy] [--logs DIR]

The hosts are network namespaces, so it needs Linux, root and iproute2.

`memory` starts `hsrec train` on a smaller and a larger generated log with the same catalogue. What
a process holds more of the larger one, after some steps, is its event memory.
`accuracy` is `hsrec evaluate` with default settings.
"""

import json
import sys
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.data_sets import file_arguments, options
from benchmarks.records import Result, record
from benchmarks.speed.hosts import bytes_sent, run_python
from benchmarks.speed.logs import Enough, generated_log, log_files, watching_steps
from benchmarks.speed.memory import peak_mb, resident_mb
from hsrec_geo import cli
from hsrec_geo.train.trainer import Trainer

EVENTS, ITEMS, STEPS = (8_000_000, 32_000_000), 1_000_000, 20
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


def memory(logs: Path | None) -> Result:
    """For each log, the figures of one process, and those of each of two workers."""
    runs = []
    for events in EVENTS:
        with generated_log(events, ITEMS, logs) as folder:
            log, facts, items = log_files(folder)
            train = ["train", str(log), f"--kg={facts}", f"--items={items}", "--set=device=cpu"]
            command = ["-c", PROBE, *train, f"--out={folder / 'model'}"]
            printed = run_python(command, 1) + run_python(command, 2)
        figures = dict(zip(("alone", "first", "second"), map(json.loads, printed), strict=True))
        print(events, figures, flush=True)
        runs.append({"events": events} | figures)
    return {"items": ITEMS, "steps": STEPS, "runs": runs}


def accuracy(root: Path, name: str) -> Result:
    """The report of one process, and that of two workers."""
    command = ["-m", "hsrec_geo.cli", "evaluate", *file_arguments(name, root), "--json"]
    command += ["--split=last-event", "--set=device=cpu"]
    reports = [json.loads(run_python(command, workers)[0]) for workers in (1, 2)]
    return {"data": name, "alone": reports[0], "two": reports[1]}


def main() -> None:
    """Measures and records."""
    parser = options(__doc__, ("memory", "accuracy"))
    parser.add_argument("--logs", type=Path, help="a folder that keeps the generated files")
    parser.set_defaults(name=["beauty"])
    arguments = parser.parse_args()
    if "memory" in arguments.only:
        record("workers/memory", memory(arguments.logs))
    for name in arguments.name if "accuracy" in arguments.only else ():
        record(f"workers/accuracy-{name}", accuracy(arguments.data, name))


if __name__ == "__main__":
    main()
