"""What a search has tried."""

from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Trial:
    """The searched `settings` of one run, and its validation NDCG@10, or None if it failed."""

    settings: dict[str, Any]
    ndcg: float | None


@dataclass
class Search:
    """The trials of one model. `Recommender(search.model, **search.settings)` is the best.

    Attributes:
        model: Its name.
        fixed: The settings that all trials share.
        trials: In order. The first is the model's defaults.
        interrupted: Whether Ctrl-C ended the search.
    """

    model: str
    fixed: dict[str, Any]
    trials: list[Trial] = field(default_factory=list)
    interrupted: bool = False

    @property
    def best(self) -> Trial:
        """The earliest of the best trials, so the defaults unless something beat them."""
        return max(self.trials, key=lambda trial: trial.ndcg or 0.0)

    @property
    def settings(self) -> dict[str, Any]:
        """Those of the best trial, with the fixed ones."""
        return self.fixed | self.best.settings

    def table(self) -> pd.DataFrame:
        """A row for each trial, numbered from 1."""
        rows = [{"ndcg@10": trial.ndcg} | trial.settings for trial in self.trials]
        return pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="trial"))

    def to_dict(self) -> dict[str, Any]:
        """All of it, as values for JSON."""
        best = {"best_trial": self.trials.index(self.best) + 1, "ndcg": self.best.ndcg}
        return asdict(self) | best | {"settings": self.settings}
