"""What a search has tried, and the file from which it can go on."""

import hashlib
import logging
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from hsrec_geo.data import fact_types
from hsrec_geo.errors import InputError
from hsrec_geo.io.stamp import Record
from hsrec_geo.store.files import write_atomically
from hsrec_geo.store.results import check_result
from hsrec_geo.transforms import Split

logger = logging.getLogger(__name__)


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


class Checkpoint:
    """Keeps the trials of one search in a file.

    Args:
        path: The file. It may be missing, or hold the same search.
        search: Its model and fixed settings must be those of the file, but for the device.
        split: So must its facts, and its training and validation events.
    """

    def __init__(self, path: Path, search: Search, split: Split) -> None:
        self.record = Record(path, "hsrec-geo search 1")
        check_result(path, self.record.is_ours)
        fixed = {key: value for key, value in search.fixed.items() if key != "device"}
        self.identity = {"model": search.model, "settings": fixed, "data": _digest(split)}

    def load(self) -> list[Trial]:
        """The trials so far."""
        if not (saved := self.record.read()):
            return []
        if changed := [key for key, value in self.identity.items() if saved.get(key) != value]:
            raise InputError(
                f"{self.record.path} is from a search that differs in its {' and '.join(changed)}:"
                " give the same model, data, split and settings, or another file"
            )
        return [Trial(**trial) for trial in saved["trials"]]

    def save(self, trials: list[Trial]) -> None:
        """Replaces the trials in the file. If that fails, they are still worth having."""
        content = self.record.encode(self.identity | {"trials": list(map(asdict, trials))})
        try:
            write_atomically(self.record.path.resolve(), content)
        except OSError as error:
            logger.warning("%s lacks trial %d: %s", self.record.path, len(trials), error.strerror)


def _digest(split: Split) -> str:
    graph, used = split.data.graph, (split.train | split.valid).numpy()
    events = [column[used] for column in split.data.interactions.columns().values()]
    facts = [graph[edge_type].edge_index.numpy() for edge_type in fact_types(graph)]
    features = [] if split.data.features is None else [split.data.features.numpy()]
    digest = hashlib.sha256()
    for array in (*events, split.valid.numpy()[used], *facts, *features):
        digest.update(array.tobytes())
    return digest.hexdigest()
