"""What is measured while a peer trains: the pace of its epochs, or its quality over time.

The seconds are the processor's, so other work on the machine does not count against a peer.
"""

import math
import sys
import time
from contextlib import suppress
from typing import Any, Protocol

import pandas as pd

from benchmarks.speed.memory import peak_mb


class Enough(Exception):  # noqa: N818
    """Raised by a watch to end training, which may be in the middle of an epoch."""


class Watch:
    """Is told how training goes."""

    def start(self) -> None:
        """The data is prepared, and the first batch is next."""

    def step(self) -> None:
        """The optimiser has taken a step."""

    def epoch(self) -> None:
        """An epoch has ended."""


class Peer(Protocol):
    """Another library's model. Its sizes are known once training has started.

    Attributes:
        rows: The training examples of an epoch, which all cost the same.
        batch_rows: Those of a full batch.
        events: The events that an epoch predicts.
    """

    rows: int
    batch_rows: int
    events: int

    def train(self, watch: Watch) -> None:
        """Trains until the watch has had enough."""

    def top_ten(self, targets: pd.DataFrame) -> pd.DataFrame:
        """`user_id`, `item_id` and `rank` of the ten best unseen items for these users."""


class Pace(Watch):
    """Times batches for about `seconds`, after one to warm up, and scales that to an epoch."""

    def __init__(self, peer: Peer, seconds: float) -> None:
        self.peer, self.limit = peer, seconds
        self.steps = self.rows = 0

    def step(self) -> None:
        rows, size = self.peer.rows, self.peer.batch_rows
        if self.steps:
            self.rows += min(size, rows - size * (self.steps % math.ceil(rows / size)))
            self.seconds = time.process_time() - self.started
        else:
            self.started = time.process_time()
        self.steps += 1
        if self.steps > 3 and self.seconds >= self.limit:
            raise Enough

    def result(self) -> dict[str, Any]:
        """An `epochs_timed` below 1 is the share of an epoch from which its time was scaled."""
        epochs = self.rows / self.peer.rows
        return {
            "epoch_seconds": self.seconds / epochs,
            "epochs_timed": epochs,
            "batches_timed": self.steps - 1,
        }


class Curve(Watch):
    """Notes the training seconds and the NDCG@10 after each epoch, and when the time is up.

    Args:
        peer: The model.
        targets: One held-out event for each user who validates it.
        seconds: Most time to train. The clock stands still during validation.
        epochs: Most epochs to train.
        patience: Most epochs without a better figure.
    """

    def __init__(
        self,
        peer: Peer,
        targets: pd.DataFrame,
        seconds: float = math.inf,
        epochs: float = math.inf,
        patience: float = math.inf,
    ) -> None:
        self.peer, self.targets = peer, targets
        self.limit, self.epochs, self.patience = seconds, epochs, patience
        self.points: list[dict[str, float]] = []
        self.capped = False

    def start(self) -> None:
        self.started = time.process_time()

    def step(self) -> None:
        if time.process_time() - self.started >= self.limit:
            self.capped = True
            self._validate()
            raise Enough

    def epoch(self) -> None:
        self._validate()
        figures = [point["ndcg"] for point in self.points]
        since_best = len(figures) - 1 - figures.index(max(figures))
        if len(figures) >= self.epochs or since_best >= self.patience:
            raise Enough

    def result(self) -> dict[str, Any]:
        return {"curve": self.points, "capped": self.capped}

    def _validate(self) -> None:
        seconds = time.process_time() - self.started
        hits = self.peer.top_ten(self.targets).merge(self.targets, on=["user_id", "item_id"])
        ndcg = sum(1 / math.log2(rank + 1) for rank in hits["rank"]) / len(self.targets)
        self.points.append({"seconds": seconds, "ndcg": ndcg})
        print(f"{seconds:7.1f} s  validation NDCG@10 {ndcg:.4f}", file=sys.stderr)
        self.started = time.process_time() - seconds


def measure(peer: Peer, targets: pd.DataFrame | None, limits: dict[str, Any]) -> dict[str, Any]:
    """Trains a peer, for its `Curve` if there are targets, and otherwise for its `Pace`."""
    watch = Pace(peer, **limits) if targets is None else Curve(peer, targets, **limits)
    with suppress(Enough):
        peer.train(watch)
    return watch.result() | {"limits": limits, "events": peer.events, "peak_mb": peak_mb()}
