"""The results on disk: a JSON file for each, under `results/`."""

import json
import os
import platform
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from hsrec_geo import __version__
from hsrec_geo.sampler import NATIVE

RESULTS = Path(__file__).parent / "results"

Result = dict[str, Any]


def machine() -> Result:
    """What a result may depend on, besides its settings."""
    packages = ("torch", "torch_geometric")
    own = {"python": platform.python_version(), "hsrec-geo": __version__}
    return {
        "versions": own | {p: version(p) for p in packages},
        "processor": f"{platform.machine()}, {torch.backends.cpu.get_cpu_capability()}",
        "cores": os.cpu_count(),
        "threads": torch.get_num_threads(),
        "native": NATIVE,
        "gpu": torch.cuda.get_device_name() if torch.cuda.is_initialized() else None,
    }


def record(name: str, result: Result) -> None:
    """Writes `results/NAME.json`, whole or not at all."""
    path = RESULTS / f"{name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    partial.write_text(json.dumps(result | {"machine": machine()}, indent=1) + "\n")
    partial.replace(path)


def read(pattern: str) -> list[Result]:
    """The results whose names match."""
    return [json.loads(path.read_text()) for path in sorted(RESULTS.glob(f"{pattern}.json"))]


def stored(name: str) -> Result | None:
    """What was recorded under this name, if anything."""
    return next(iter(read(name)), None)


def record_missing(name: str, measure: Callable[..., Result], *arguments: Any) -> None:
    """Measures and records a piece, unless it has a result."""
    if stored(name) is None:
        print(time.strftime("%H:%M:%S"), name, flush=True)
        record(name, measure(*arguments))


def unfinished(name: str) -> Path:
    """Where a run keeps a file until it has a result."""
    folder = RESULTS.with_name(".unfinished")
    folder.mkdir(exist_ok=True)
    return folder / name
