"""Training for a measurement, which counts only if it comes to its own end."""

from typing import Any

from hsrec_geo import train
from hsrec_geo.models import Config, Model, ModelSpec
from hsrec_geo.store import Outcome
from hsrec_geo.train.fit import fit_weights as run_epochs
from hsrec_geo.transforms import Split


def fit(name: str, config: Config, split: Split, **options: Any) -> tuple[Model, Outcome]:
    """Like `train.fit`, but it raises if the run was interrupted or diverged."""
    return _ended(name, *train.fit(name, config, split, **options))


def fit_weights(name: str, config: Config, split: Split) -> tuple[Model, Outcome]:
    """The same, for the epochs alone: without gates or a refit."""
    return _ended(name, *run_epochs(ModelSpec.of(name), config, split, None, None, False))


def _ended(name: str, model: Model, outcome: Outcome) -> tuple[Model, Outcome]:
    if outcome.interrupted:
        raise KeyboardInterrupt
    if outcome.diverged:
        raise FloatingPointError(f"{name} diverged in epoch {len(outcome.epochs) + 1}")
    return model, outcome
