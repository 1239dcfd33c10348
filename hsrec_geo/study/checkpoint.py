"""The file from which a search can go on: a study in Optuna's journal storage."""

import hashlib
import logging
import threading
from pathlib import Path
from typing import Any

import optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage

from hsrec_geo.data import fact_types
from hsrec_geo.errors import InputError
from hsrec_geo.io.stamp import Record
from hsrec_geo.store.files import atomically
from hsrec_geo.store.results import check_result
from hsrec_geo.study.proposer import STUDY, as_study
from hsrec_geo.study.space import Space
from hsrec_geo.study.trials import Search, Trial
from hsrec_geo.transforms import Split

logger = logging.getLogger(__name__)


class Checkpoint:
    """Keeps the trials of one search in a file.

    Args:
        path: The file. It may be missing, or hold the same search.
        search: Its model and fixed settings must be those of the file, but for the device.
        split: So must its facts, and its training and validation events.
    """

    def __init__(self, path: Path, search: Search, split: Split) -> None:
        check_result(path, lambda path: bool(_read(path)))
        fixed = {key: value for key, value in search.fixed.items() if key != "device"}
        self.path = path
        self.identity = {"model": search.model, "settings": fixed, "data": _digest(split)}

    def load(self) -> list[Trial]:
        """The trials so far."""
        if not (self.path.exists() and (saved := _read(self.path))):
            return []
        if changed := [key for key, value in self.identity.items() if saved.get(key) != value]:
            raise InputError(
                f"{self.path} is from a search that differs in its {' and '.join(changed)}:"
                " give the same model, data, split and settings, or another file"
            )
        return [Trial(**trial) for trial in saved["trials"]]

    def save(self, space: Space, trials: list[Trial]) -> None:
        """Replaces the trials in the file. If that fails, they are still worth having."""
        try:
            # Optuna would append in place, and a line that a full disk cut short would spoil all.
            with atomically(self.path.resolve()) as (partial,):
                partial.write_bytes(b"")
                as_study(space, trials, storage=_storage(partial)).set_user_attr(
                    STUDY, self.identity
                )
        except OSError as error:
            logger.warning("%s lacks trial %d: %s", self.path, len(trials), error.strerror)


def _read(path: Path) -> dict[str, Any]:
    """The identity and the trials of a search, or nothing from any other file."""
    if first_format := Record(path, "hsrec-geo search 1").read():
        return first_format
    try:
        storage = _storage(path)
        (name,) = optuna.get_all_study_names(storage)
        study = optuna.load_study(study_name=name, storage=storage)
        return study.user_attrs[STUDY] | {"trials": [t.user_attrs[STUDY] for t in study.trials]}
    except (AssertionError, KeyError, TypeError, ValueError):
        return {}


def _storage(path: Path) -> JournalStorage:
    lock: Any = threading.Lock()  # `tune` has claimed the file. Optuna's lock outlives a kill.
    return JournalStorage(JournalFileBackend(str(path), lock))


def _digest(split: Split) -> str:
    graph, used = split.data.graph, (split.train | split.valid).numpy()
    events = [column[used] for column in split.data.interactions.columns().values()]
    facts = [graph[edge_type].edge_index.numpy() for edge_type in fact_types(graph)]
    features = [] if split.data.features is None else [split.data.features.numpy()]
    digest = hashlib.sha256()
    for array in (*events, split.valid.numpy()[used], *facts, *features):
        digest.update(array.tobytes())
    return digest.hexdigest()
