"""The record of a training, which is saved with its model."""

from dataclasses import dataclass, field, replace
from typing import Any, Self


@dataclass(frozen=True)
class EpochRecord:
    """One epoch: its mean loss, the validation NDCG@10 after it, if any, and their times."""

    loss: float
    ndcg: float | None
    train_seconds: float
    valid_seconds: float


@dataclass
class Outcome:
    """How training went.

    Attributes:
        epochs: Those that finished.
        best_epoch: The one that was kept, from 1. 0 is the model as it was before training.
        interrupted: Whether Ctrl-C ended it.
        diverged: Whether a loss or a score that is not finite did.
        refitted: Whether it then learned from the events that it had held back.
        validation: Its metrics on those before it did, if there are test events.
        finish_seconds: The time that this and the gates took.
    """

    epochs: list[EpochRecord] = field(default_factory=list)
    best_epoch: int = 0
    interrupted: bool = False
    diverged: bool = False
    refitted: bool = False
    validation: dict[str, Any] | None = None
    finish_seconds: float = 0.0

    @classmethod
    def of(cls, values: dict[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict`."""
        return replace(cls(**values), epochs=[EpochRecord(**epoch) for epoch in values["epochs"]])

    @property
    def train_seconds(self) -> float:
        """The time spent training, without validation."""
        return sum(epoch.train_seconds for epoch in self.epochs) + self.finish_seconds
