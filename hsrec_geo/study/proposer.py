"""Choosing the next settings to try. The only module that knows Optuna."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from hsrec_geo.errors import InputError
from hsrec_geo.study.space import Interval, Space
from hsrec_geo.study.trials import Trial

try:
    import optuna
    from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution
except ModuleNotFoundError as error:
    raise InputError("tuning needs Optuna: pip install optuna") from error

_RANDOM_TRIALS = 5


def propose(space: Space, trials: Sequence[Trial], seed: int) -> dict[str, Any]:
    """The next settings, by a tree-structured Parzen estimator, to two significant digits.

    They depend on the arguments alone, so a resumed search goes on as an unbroken one would.
    """
    distributions = {key: _distribution(values) for key, values in space.items()}
    sampler = optuna.samplers.TPESampler(
        n_startup_trials=_RANDOM_TRIALS, seed=(seed + len(trials)) % 2**32
    )
    with _quiet():
        study = optuna.create_study(direction="maximize", sampler=sampler)
        for trial in trials:
            # A model's default may lie outside the space.
            inside = {key: x for key, x in trial.settings.items() if x in space.get(key, ())}
            known = {key: distributions[key] for key in inside}
            study.add_trial(
                optuna.trial.create_trial(params=inside, distributions=known, value=trial.ndcg or 0)
            )
        drawn = study.ask(distributions).params
    return {key: float(f"{x:.2g}") if isinstance(x, float) else x for key, x in drawn.items()}


def _distribution(values: Interval | tuple[int, ...]) -> BaseDistribution:
    if isinstance(values, Interval):
        return FloatDistribution(values.low, values.high, log=values.log)
    return CategoricalDistribution(values)


@contextmanager
def _quiet() -> Iterator[None]:
    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(level)
