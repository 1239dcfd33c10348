"""The first release, to measure against. It needs the repository's history."""

import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path
from typing import Any

ROOT, RELEASE = Path(__file__).parents[1], "cbba092"


def released(folder: Path) -> Path:
    """Unpacks it."""
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return folder


def within(code: Path, threads: int = 1) -> dict[str, Any]:
    """How to start a process on a checkout, with bytecode, as if it were installed."""
    own = {"PYTHONPATH": str(code), "PYTHONDONTWRITEBYTECODE": ""}
    own |= dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS"], str(threads))
    return {"cwd": code, "env": os.environ | own, "stdout": subprocess.DEVNULL}


def hsrec(code: Path, *arguments: object, threads: int = 1, **options: Any) -> float:
    """Runs a command of a checkout, and gives its processor time from start to exit."""
    command, before = [sys.executable, "-m", "hsrec_geo.cli", *map(str, arguments)], os.times()
    subprocess.run(command, check=True, **within(code, threads) | options)
    return sum(os.times()[2:4]) - sum(before[2:4])
