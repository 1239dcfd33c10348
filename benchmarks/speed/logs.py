"""Generated logs of any size, and training that stops part of the way through an epoch."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from hsrec_geo.datasets import synthetic
from hsrec_geo.train.progress import ProgressBar

MEAN_LENGTH, USERS_AT_ONCE, ROWS_AT_ONCE = 20, 250_000, 1_000_000


class Enough(BaseException):
    """Ends a run that has been measured."""


def write_log(folder: Path, events: int, items: int) -> None:
    """Writes `events.csv` in the order of time, as a log is, with `facts.csv` and `items.csv`.

    Each group of users has a seed of its own, and only the first one's follow the facts.
    """
    users, parts = events // MEAN_LENGTH, []
    for seed, first in enumerate(range(0, users, USERS_AT_ONCE)):
        log, *tables = synthetic(min(USERS_AT_ONCE, users - first), items, MEAN_LENGTH, seed=seed)
        user, item = log["user"].astype(int) + first, log["item"].str[1:].astype(int)
        parts.append(np.array([user, item, log["time"]], np.int32))
        for name, table in zip(("facts", "items"), tables if first == 0 else (), strict=False):
            table.to_csv(folder / f"{name}.csv", index=False)
    columns = np.hstack(parts)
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
