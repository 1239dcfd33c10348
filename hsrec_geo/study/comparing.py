"""Training several models on one split."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from torch import Tensor
from torch_geometric.utils import scatter

from hsrec_geo.dataset import Dataset
from hsrec_geo.errors import check_count
from hsrec_geo.evaluation import Result, check_held_out, user_metrics
from hsrec_geo.models import configure
from hsrec_geo.recommender import rank_split, report_of
from hsrec_geo.study.comparison import Comparison, Run
from hsrec_geo.study.lineup import SUBJECT, line_up, suitable_baselines
from hsrec_geo.study.runs import as_split, check_settings, train_whole
from hsrec_geo.study.samples import samples_of
from hsrec_geo.transforms import Split

logger = logging.getLogger(__name__)


def compare(
    data: Dataset | Split,
    models: str | Sequence[str] | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    seeds: int = 1,
    progress: bool = False,
) -> Comparison:
    """Trains each model on the same split, and tests it against the same negatives.

    A model that diverges is left out, and Ctrl-C keeps those that have finished.

    Args:
        data: A split, or a data set to be split by its default.
        models: Their names. By default, ``hsrec`` and the cheap baselines that suit the data.
        settings: Each goes to all models that have it, or as ``MODEL.KEY`` to that one alone.
        seeds: Runs of each model. Their seeds count up from the setting ``seed``.
        progress: Whether to show progress on standard error.

    Raises:
        InputError: Before anything trains, if a name or a setting is wrong.

    Example:
        >>> from hsrec_geo.datasets import synthetic
        >>> data = Dataset.from_frames(*synthetic(users=50, items=120))
        >>> result = compare(data, ["sasrec", "popular"], settings={"epochs": 1, "sasrec.dim": 8})
        >>> list(result.table().index)
        ['sasrec', 'popular']
    """
    split = as_split(data)
    check_held_out(split)
    if models is None:
        models = [SUBJECT, *suitable_baselines(split)]
    plan = _plan(
        [models] if isinstance(models, str) else list(models), settings or {}, seeds, split
    )
    finished: dict[str, list[Run]] = {}
    interrupted = False
    for name, runs in plan.items():
        try:
            finished[name] = [_run(name, own, split, progress) for own in runs]
        except FloatingPointError as error:
            logger.warning("%s is left out: %s", name, error)
        except KeyboardInterrupt:
            if not finished:
                raise
            interrupted = True
            break
    if not finished:
        raise FloatingPointError("every model diverged: lower the learning_rate")
    warnings = (run.warning for runs in finished.values() for run in runs if run.warning)
    for warning in dict.fromkeys(warnings):
        logger.warning("%s", warning)
    return Comparison(finished, [name for name in plan if name not in finished], interrupted)


def _plan(
    names: list[str], settings: Mapping[str, Any], seeds: int, split: Split
) -> dict[str, list[dict[str, Any]]]:
    """The settings of each run of each model, all checked."""
    check_count("seeds", seeds)
    plan = {}
    for name, own in line_up(names, settings).items():
        check_settings(name, own, split)
        first = configure(name, **own).seed
        plan[name] = [own | {"seed": first + turn} for turn in range(seeds)]
        check_settings(name, plan[name][-1], split)
    return plan


def _run(name: str, settings: dict[str, Any], split: Split, progress: bool) -> Run:
    logger.info("Training %s, seed %d", name, settings["seed"])
    trained = train_whole(name, settings, split, progress)
    parts = rank_split(trained, split)
    test = parts["test"]
    report = report_of(trained, split, parts)
    return Run(report, _by_user(test), samples_of(split.data, test), test.warning)


def _by_user(result: Result) -> dict[str, dict[str, Tensor]]:
    """The metrics of each protocol, and of the repeats and the new items if there are repeats."""
    cases, ranks, repeats = result.cases, result.ranks, result.cases.repeats
    groups = {"sampled": (cases.row, ranks.sampled), "full": (cases.row, ranks.full)}
    if repeats.any():
        kinds = {"repeats": repeats, "new": ~repeats}
        groups |= {name: (cases.row[x], ranks.full[x]) for name, x in kinds.items() if x.any()}
    return {
        name: {
            metric: _pooled(values, cases.histories.user[row.unique()])
            for metric, values in user_metrics(row, rank).items()
        }
        for name, (row, rank) in groups.items()
    }


def _pooled(values: Tensor, user: Tensor) -> Tensor:
    """One value a user, with the same mean. A session's prefixes are no independent samples."""
    users, owner = user.unique(return_inverse=True)
    if len(users) == len(user):
        return values
    return values.mean() + scatter(values - values.mean(), owner) * len(users) / len(user)
