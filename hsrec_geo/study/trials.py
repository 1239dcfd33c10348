"""What a search may try, and what it has tried."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd

from hsrec_geo.errors import InputError
from hsrec_geo.models import configure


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


@dataclass(frozen=True)
class Interval:
    """The numbers from `low` to `high`, drawn evenly or else by their logarithm."""

    low: float
    high: float
    log: bool = False

    def __contains__(self, value: float) -> bool:
        return self.low <= value <= self.high


Space = dict[str, Interval | tuple[int, ...]]

SPACE: Space = {
    "learning_rate": Interval(0.0005, 0.02, log=True),
    "dropout": Interval(0.0, 0.7),
    "table_decay": Interval(0.1, 30.0, log=True),
    "dim": (32, 64, 128),
    "hidden": (50, 100, 200),
    "layers": (1, 2, 3),
    "heads": (1, 2, 4),
    "max_length": (20, 50, 100, 200),
}
"""The loss and the parts that make a model what it is are never searched."""


def space_of(name: str, fixed: Mapping[str, Any]) -> Space:
    """The part of `SPACE` that the model has, and that its `fixed` settings leave open."""

    def takes(key: str, value: float) -> bool:
        try:
            configure(name, **fixed, **{key: value})
        except InputError:
            return False
        return True

    reads_sequences = configure(name).max_length > 1
    space: Space = {}
    for key, values in SPACE.items():
        if key in fixed or (key == "max_length" and not reads_sequences):
            continue
        if isinstance(values, Interval):
            if takes(key, values.low) and takes(key, values.high):
                space[key] = values
        elif len(choices := tuple(value for value in values if takes(key, value))) > 1:
            space[key] = choices
    return space
