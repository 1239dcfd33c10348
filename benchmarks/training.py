"""Training for a measurement, which counts only if it comes to its own end."""

from typing import Any

from hsrec_geo import train
from hsrec_geo.models import Config, Model
from hsrec_geo.store import Outcome
from hsrec_geo.transforms import Split


def fit(name: str, config: Config, split: Split, **options: Any) -> tuple[Model, Outcome]:
    """Like `train.fit`, but it raises if the run was interrupted or diverged."""
    model, outcome = train.fit(name, config, split, **options)
    if outcome.interrupted:
        raise KeyboardInterrupt
    if outcome.diverged:
        raise FloatingPointError(f"{name} diverged in epoch {len(outcome.epochs) + 1}")
    return model, outcome
