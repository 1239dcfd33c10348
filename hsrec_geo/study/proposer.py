"""Choosing the next settings to try, with Optuna."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution

from hsrec_geo.study.space import Interval, Space
from hsrec_geo.study.trials import Trial

STUDY = "hsrec-geo"
"""The name of the study, and of our attribute on it and on each trial."""

_RANDOM_TRIALS = 5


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
