"""Generated logs of any size, and training that stops part of the way through an epoch."""

import math
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from benchmarks.speed.memory import apart
from hsrec_geo.datasets import synthetic
from hsrec_geo.train.progress import ProgressBar

MEAN_LENGTH, USERS_AT_ONCE, ROWS_AT_ONCE = 20, 250_000, 1_000_000


class Enough(BaseException):
    """Ends a run that has been measured."""


@contextmanager
def generated_log(events: int, items: int, kept_in: Path | None = None) -> Iterator[Path]:
    """The folder of a log. It is temporary, or else lies in `kept_in` and is written only once."""
    if kept_in:
        kept_in.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=kept_in) as name:
        folder = (kept_in or Path(name)) / f"{events}-{items}"
        if not folder.exists():
            (fresh := Path(name, "fresh")).mkdir()
            apart(write_log, fresh, events, items)
            fresh.rename(folder)
        yield folder


def log_files(folder: Path) -> list[Path]:
    """The events, the facts and the items."""
    return [folder / f"{name}.csv" for name in ("events", "facts", "items")]


def write_log(folder: Path, events: int, items: int) -> None:
    """Writes `events.csv` in the order of time, as a log is, with `facts.csv` and `items.csv`.

    One group of users is generated. The others are copies of it, each with the items renumbered
    and its times a little later, so only the first follows the facts.
    """
    groups = math.ceil(events / MEAN_LENGTH / USERS_AT_ONCE)
    users = events // MEAN_LENGTH // groups
    log, *tables = synthetic(users, items, MEAN_LENGTH)
    for table, file in zip(tables, log_files(folder)[1:], strict=True):
        table.to_csv(file, index=False)
    user, item = log["user"].astype("int32"), log["item"].str[1:].astype("int32")
    columns = np.tile(np.array([user, item, log["time"]], np.int32), groups)
    for number, own in enumerate(np.hsplit(columns, groups)):
        own += np.array([[users], [items // groups], [1]], np.int32) * number
        own[1] = (own[1] - 1) % items + 1
    order = columns[2].argsort(kind="stable")
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    with (folder / "events.csv").open("wb") as file:
        file.write(b"user,item,time\n")
        for first in range(0, len(order), ROWS_AT_ONCE):
            user, item, time = columns[:, order[first : first + ROWS_AT_ONCE]]
            film = pc.binary_join_element_wise("f", pa.array(item).cast(pa.string()), "")
            pyarrow.csv.write_csv(pa.table([user, film, time], list("abc")), file, options)


@contextmanager
def watching_steps(watch: Callable[[int, int], None]) -> Iterator[None]:
    """Tells `watch` the steps done and in all, after each one, until it raises `Enough`."""
    with patch.object(ProgressBar, "step", staticmethod(watch)), suppress(Enough):
        yield
