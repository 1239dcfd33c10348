"""What the benchmarks share: the data sets, and results on disk."""

import json
import os
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from hsrec_geo import Dataset, __version__
from hsrec_geo.sampler import NATIVE

RESULTS = Path(__file__).parent / "results"

# Events and facts, under the folder that `--data` names. All are cut as in the papers.
DATA_SETS = {
    "ml-100k": ("ml-100k/u.data", "ml-100k-imdb/kg.tsv"),
    "ml-1m": ("ml-1m/interactions.tsv.gz", "ml-1m-imdb/kg.tsv"),
    "beauty": ("amazon-beauty/interactions.tsv", "amazon-beauty/kg.tsv"),
}


def load(name: str, root: Path | None) -> Dataset:
    """The 5-core of those items of a data set that have facts.

    It comes from the files of `DATA_SETS`, or else from the original files, which are downloaded
    if there is no `root`.
    """
    if not (root and name in DATA_SETS and all((root / file).exists() for file in DATA_SETS[name])):
        return Dataset.load(name, root=root)
    events, facts = DATA_SETS[name]
    return Dataset.from_files(root / events, kg=root / facts, require_facts=True, min_count=5)


def machine() -> dict[str, Any]:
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


def record(name: str, result: dict[str, Any]) -> None:
    """Writes `results/NAME.json`, whole or not at all."""
    path = RESULTS / f"{name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    partial.write_text(json.dumps(result | {"machine": machine()}, indent=1) + "\n")
    partial.replace(path)
