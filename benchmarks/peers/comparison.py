"""What the comparisons with other libraries share: their tables, and asking a peer."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd
from torch import Tensor

from benchmarks.records import Result
from hsrec_geo.data import Corpus
from hsrec_geo.evaluation import Cases, rank_targets, user_metrics
from hsrec_geo.models import Model
from hsrec_geo.ranking import Ranker
from hsrec_geo.transforms import Split

ROOT = Path(__file__).resolve().parents[2]
WINDOWS = {"ml-100k": 200, "ml-1m": 200, "beauty": 50}
"""As in SASRec's paper."""

VALIDATION_USERS = 4096


def ask(python: Path, script: str, tables: dict[str, pd.DataFrame], **job: Any) -> Result:
    """Runs a script of `external/` with the peer's Python, on one thread. See `job.py` there."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for title, table in tables.items():
            table.to_csv(folder / f"{title}.csv", index=False)
        (folder / "job.json").write_text(json.dumps(job))
        module = f"benchmarks.peers.external.{script}"
        command = [python.absolute(), "-Wignore::FutureWarning", "-m", module]
        environment = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": str(ROOT)}
        subprocess.run(command, cwd=folder, env=environment, stdout=sys.stderr, check=True)
        return json.loads((folder / "answer.json").read_text())


def event_table(data: Corpus, mask: Tensor | slice = slice(None)) -> pd.DataFrame:
    """The events that `mask` marks, in our order and by our numbers, with times in nanoseconds."""
    events = data.interactions
    columns = {"user_id": events.user, "item_id": events.item, "datetime": events.time}
    return pd.DataFrame({name: column[mask] for name, column in columns.items()})


def validation_users(split: Split) -> Cases:
    """The validation users on whom both sides are measured."""
    return Cases.of(split.data, split.valid).sample(VALIDATION_USERS)


def validation_tables(split: Split) -> dict[str, pd.DataFrame]:
    """What a peer learns from, and the targets of the `validation_users`."""
    targets = event_table(split.data, split.valid)
    measured = targets["user_id"].isin(validation_users(split).histories.user.tolist())
    return {"events": event_table(split.data, split.train), "targets": targets[measured]}


def ndcg(model: Model, cases: Cases) -> float:
    """NDCG@10 over the whole catalogue less the seen items, as a peer's is measured."""
    cases = cases.to(model.device)
    ranks = rank_targets(Ranker(model, filter_seen=True), cases)
    return float(user_metrics(cases.row, ranks.full)["ndcg@10"].mean())
