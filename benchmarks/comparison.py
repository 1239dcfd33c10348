"""What the comparisons with other libraries share: options, pieces, and asking a peer."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import pandas as pd
from common import DATA_SETS, record
from stored import Result, read
from torch import Tensor

from hsrec_geo.data import Corpus
from hsrec_geo.evaluation import Cases, rank_targets, user_metrics
from hsrec_geo.models import Model
from hsrec_geo.ranking import Ranker
from hsrec_geo.transforms import Split

PEERS = Path(__file__).resolve().parent / "peers"
WINDOWS = {"ml-100k": 200, "ml-1m": 200, "beauty": 50}
"""As in SASRec's paper."""

JUDGES = 4096


def options(description: str | None, pieces: Collection[str] = ()) -> argparse.ArgumentParser:
    """A command line that chooses among the data sets, and among the pieces if there are any."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True, help="the folder of the data sets")
    parser.add_argument("--name", nargs="+", choices=DATA_SETS, default=list(DATA_SETS))
    if pieces:
        parser.add_argument("--only", nargs="+", choices=pieces, default=list(pieces))
    return parser


def stored(name: str) -> Result | None:
    """What was recorded under this name, if anything."""
    return next(iter(read(name)), None)


def record_missing(name: str, measure: Callable[..., Result], *arguments: Any) -> None:
    """Measures and records a piece, unless it has a result."""
    if stored(name) is None:
        print(time.strftime("%H:%M:%S"), name, flush=True)
        record(name, measure(*arguments))


def ask(python: Path, script: str, tables: dict[str, pd.DataFrame], **job: Any) -> Result:
    """Runs a script of `peers/` with the peer's Python, on one thread. See `peers/job.py`."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for title, table in tables.items():
            table.to_csv(folder / f"{title}.csv", index=False)
        (folder / "job.json").write_text(json.dumps(job))
        command = [python.absolute(), "-Wignore::FutureWarning", PEERS / f"{script}.py"]
        environment = os.environ | {"OMP_NUM_THREADS": "1"}
        subprocess.run(command, cwd=folder, env=environment, stdout=sys.stderr, check=True)
        return json.loads((folder / "answer.json").read_text())


def event_table(data: Corpus, mask: Tensor | slice = slice(None)) -> pd.DataFrame:
    """The events that `mask` marks, in our order and by our numbers, with times in nanoseconds."""
    events = data.interactions
    columns = {"user_id": events.user, "item_id": events.item, "datetime": events.time}
    return pd.DataFrame({name: column[mask] for name, column in columns.items()})


def judges(split: Split) -> Cases:
    """The validation users on whom both sides are judged."""
    return Cases.of(split.data, split.valid).sample(JUDGES)


def judged_tables(split: Split) -> dict[str, pd.DataFrame]:
    """What a peer learns from, and the targets of the `judges`."""
    targets = event_table(split.data, split.valid)
    judged = targets["user_id"].isin(judges(split).histories.user.tolist())
    return {"events": event_table(split.data, split.train), "targets": targets[judged]}


def ndcg(model: Model, cases: Cases) -> float:
    """NDCG@10 over the whole catalogue less the seen items, as a peer's is measured."""
    cases = cases.to(model.device)
    ranks = rank_targets(Ranker(model, filter_seen=True), cases)
    return float(user_metrics(cases.row, ranks.full)["ndcg@10"].mean())
