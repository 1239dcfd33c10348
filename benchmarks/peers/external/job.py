"""The peer's end of `comparison.ask`: it runs in a folder that holds tables and a job."""

import json
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
import torch


def answer(work: Callable[..., dict[str, Any]], package: str) -> None:
    """Calls `work` on one thread, with the job's tables and arguments by name."""
    folder = Path.cwd()
    torch.set_num_threads(1)
    tables = {file.stem: pd.read_csv(file) for file in folder.glob("*.csv")}
    result = work(**tables, **json.loads((folder / "job.json").read_text()))
    versions = {name: version(name) for name in (package, "torch", "numpy", "pandas")}
    (folder / "answer.json").write_text(json.dumps({"versions": versions} | result))
