"""Optuna: it proposes the next settings, and its journal storage keeps a search for resuming."""

import hashlib
import logging
import threading
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution
from optuna.storages.journal import JournalFileBackend, JournalStorage

from hsrec_geo.data import fact_types
from hsrec_geo.errors import InputError
from hsrec_geo.io.records import read_stamped
from hsrec_geo.store.files import atomically, check_result
from hsrec_geo.study.trials import Interval, Search, Space, Trial
from hsrec_geo.transforms import Split

STUDY = "hsrec-geo"
"""The name of the study, and of our attribute on it and on each trial."""

_RANDOM_TRIALS = 5
logger = logging.getLogger(__name__)


def propose(space: Space, trials: Sequence[Trial], seed: int) -> dict[str, Any]:
    """The next settings, by a tree-structured Parzen estimator, to two significant digits.

    They depend on the arguments alone, so a resumed search goes on as an unbroken one would.
    """
    sampler = optuna.samplers.TPESampler(
        n_startup_trials=_RANDOM_TRIALS, seed=(seed + len(trials)) % 2**32
    )
    distributions = {key: _distribution(values) for key, values in space.items()}
    drawn = as_study(space, trials, sampler=sampler).ask(distributions).params
    return {key: float(f"{x:.2g}") if isinstance(x, float) else x for key, x in drawn.items()}


def as_study(space: Space, trials: Sequence[Trial], **options: Any) -> optuna.Study:
    """A new study of these trials, in which a failed one has the value 0."""
    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        study = optuna.create_study(study_name=STUDY, direction="maximize", **options)
    finally:
        optuna.logging.set_verbosity(level)
    for trial in trials:
        # A model's default may lie outside the space.
        inside = {key: x for key, x in trial.settings.items() if x in space.get(key, ())}
        known = {key: _distribution(space[key]) for key in inside}
        study.add_trial(
            optuna.trial.create_trial(
                params=inside,
                distributions=known,
                value=trial.ndcg or 0,
                user_attrs={STUDY: asdict(trial)},
            )
        )
    return study


def _distribution(values: Interval | tuple[int, ...]) -> BaseDistribution:
    if isinstance(values, Interval):
        return FloatDistribution(values.low, values.high, log=values.log)
    return CategoricalDistribution(values)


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
    if first_format := read_stamped(path, "hsrec-geo search 1"):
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
