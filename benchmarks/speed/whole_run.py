"""The time and memory of `hsrec evaluate` with default settings, from start to exit.

python -m benchmarks.speed.whole_run --data DIR --name ml-100k
"""

import argparse
import json
import resource
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.data_sets import DATA_SETS
from benchmarks.records import record


def main() -> None:
    """Measures, prints and records."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of the data sets")
    parser.add_argument("--name", choices=DATA_SETS, default="ml-100k", help="which one")
    parser.add_argument("--epochs", type=int, default=200, help="stop after so many")
    arguments = parser.parse_args()

    events, facts = (arguments.data / file for file in DATA_SETS[arguments.name])
    command = [sys.executable, "-m", "hsrec_geo.cli", "evaluate", events, "--kg", facts, "--json"]
    protocol = ["--require-facts", "--min-count=5", "--split=last-event"]
    protocol.append(f"--set=epochs={arguments.epochs}")
    started = time.perf_counter()
    report = json.loads(subprocess.check_output([*command, *protocol]))
    result = {
        "data": arguments.name,
        "seconds": time.perf_counter() - started,
        "peak_mb": round(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6),
        "epochs": report["epochs"],
        "train_seconds": report["train_seconds"],
    }
    print(json.dumps(result, indent=1))
    record(f"whole-run-{arguments.name}", result)


if __name__ == "__main__":
    main()
