"""An epoch of the default model, beside the first release's, and on two threads and two processes.

    python -m benchmarks.speed.release --data DIR [--name beauty ml-100k]

The four take turns at `hsrec evaluate`, a few epochs each. Times are medians of the turns, and
leave out validation. The machine must be quiet.
"""

import json
import statistics
import tempfile
from pathlib import Path

from benchmarks.accuracy.plan import NO_COUNTS
from benchmarks.data_sets import file_arguments, options
from benchmarks.records import Result, record
from benchmarks.released import ROOT, hsrec, released

TURNS, EPOCHS = 3, 2


def measure(name: str, root: Path, folder: Path) -> Result:
    """The seconds of an epoch, for each side."""
    command = ["evaluate", *file_arguments(name, root), "--json"]
    command += ["--split=last-event", f"--set=epochs={EPOCHS}"]
    # The terms that read counts take no part in an epoch, but `train_seconds` holds their gates.
    without_gates = [f"--set={term}=false" for term in NO_COUNTS]
    sides = {
        "release": (released(folder / "code"), 1, []),
        "one": (ROOT, 1, without_gates),
        "two": (ROOT, 2, without_gates),
        "processes": (ROOT, 1, [*without_gates, "--set=devices=2"]),
    }

    def epoch(code: Path, threads: int, settings: list[str]) -> float:
        with (folder / "report.json").open("w") as file:
            hsrec(code, *command, *settings, threads=threads, stdout=file)
        report = json.loads((folder / "report.json").read_text())
        return report["train_seconds"] / report["epochs"]

    turns = [{side: epoch(*how) for side, how in sides.items()} for _ in range(TURNS)]
    return {"data": name} | {side: statistics.median(x[side] for x in turns) for side in sides}


def main() -> None:
    """Measures and records."""
    arguments = options(__doc__).parse_args()
    for name in arguments.name:
        with tempfile.TemporaryDirectory() as folder:
            record(f"release/{name}", measure(name, arguments.data, Path(folder)))


if __name__ == "__main__":
    main()
