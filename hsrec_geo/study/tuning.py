"""Searching a model's settings on validation data."""

import logging
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

from hsrec_geo.dataset import Dataset
from hsrec_geo.errors import InputError, check_count
from hsrec_geo.evaluation import evaluate
from hsrec_geo.filenames import user_path
from hsrec_geo.models import configure
from hsrec_geo.recommender import PathLike
from hsrec_geo.serving import Trained
from hsrec_geo.store.files import claimed
from hsrec_geo.study.runs import as_split, check_settings, train_whole
from hsrec_geo.study.trials import SPACE, Search, Space, Trial, space_of
from hsrec_geo.train.group import is_main_process
from hsrec_geo.transforms import Split

logger = logging.getLogger(__name__)

_NO_REFIT = {"refit": False}
"""A trial is judged on the validation events, so it does not go on to learn them."""


def tune(
    data: Dataset | Split,
    model: str = "hsrec",
    *,
    trials: int = 20,
    settings: Mapping[str, Any] | None = None,
    checkpoint: PathLike | None = None,
    progress: bool = False,
) -> Search:
    """Searches for the settings with the best validation NDCG@10 over the whole catalogue.

    The first trial is the model's defaults. No test event has any effect. Ctrl-C keeps the trials
    that have finished.

    Args:
        data: A split, or a data set to be split by its default.
        model: Its name.
        trials: How many in all, with those in the checkpoint.
        settings: These are fixed, and so not searched. ``seed`` also seeds the search.
        checkpoint: A file to write after each trial. If it exists, the search goes on from it.
        progress: Whether to show each trial's epochs on standard error.

    Raises:
        InputError: If Optuna is not installed, a setting is wrong, or there is nothing to search.
    """
    try:
        from hsrec_geo.study.proposer import Checkpoint, propose
    except ModuleNotFoundError as error:
        raise InputError("tuning needs Optuna: pip install optuna") from error

    split, settings = as_split(data), settings or {}
    config = configure(model, **settings)
    search = Search(model, {key: getattr(config, key) for key in settings})
    space = space_of(model, search.fixed)
    _check(search, space, split, trials)
    file = None if checkpoint is None else Checkpoint(user_path(checkpoint), search, split)
    written = file if is_main_process() else None
    with claimed(written.path.resolve()) if written else nullcontext():
        search.trials = file.load() if file else []
        try:
            while len(search.trials) < trials:
                if search.trials:
                    proposal = propose(space, search.trials, config.seed)
                    search.trials.append(_try(search, proposal, split, progress))
                else:
                    search.trials.append(_try_defaults(search, space, split, progress))
                if written:
                    written.save(space, search.trials)
                _announce(search, trials)
        except KeyboardInterrupt:
            if not search.trials:
                raise
            search.interrupted = True
    return search


def _check(search: Search, space: Space, split: Split, trials: int) -> None:
    check_count("trials", trials)
    if not split.valid.any():
        raise InputError(
            f"the {split.name} split leaves nothing to validate on: choose another split="
        )
    check_settings(search.model, search.fixed, split)
    if not space:
        raise InputError(f"nothing is left to search: leave one of {', '.join(SPACE)} unset")


def _try_defaults(search: Search, space: Space, split: Split, progress: bool) -> Trial:
    """The first trial. Whatever fails here is the fault of the data or the fixed settings."""
    trained = train_whole(search.model, search.fixed | _NO_REFIT, split, progress)
    if not trained.outcome.epochs:
        raise InputError(f"the model {search.model} has nothing to tune: choose one that trains")
    return Trial({key: getattr(trained.model.config, key) for key in space}, _ndcg(trained, split))


def _try(search: Search, settings: dict[str, Any], split: Split, progress: bool) -> Trial:
    try:
        trained = train_whole(search.model, search.fixed | settings | _NO_REFIT, split, progress)
        return Trial(settings, _ndcg(trained, split))
    except (FloatingPointError, InputError) as error:
        logger.warning("trial %d failed: %s", len(search.trials) + 1, error)
        return Trial(settings, None)


def _ndcg(trained: Trained, split: Split) -> float:
    # Sampled negatives would avoid a user's test items, and so depend on them.
    return evaluate(trained.ranker, split, split.valid, negatives=0)["full"]["ndcg@10"]


def _announce(search: Search, trials: int) -> None:
    last, number = search.trials[-1], len(search.trials)
    if last.ndcg is not None:
        mark = "  best" if last is search.best else ""
        logger.info("Trial %d of %d: validation NDCG@10 %.4f%s", number, trials, last.ndcg, mark)
