"""Evaluating a model, on no split but one that it can be judged on fairly."""

from dataclasses import asdict
from typing import Any

from hsrec_geo.data import Corpus
from hsrec_geo.errors import InputError
from hsrec_geo.evaluation import Examination, examine
from hsrec_geo.serving.trained import Trained
from hsrec_geo.transforms import Split, unseen


def assess(trained: Trained, split: Split) -> dict[str, Any]:
    """The model's validation and test figures, and how it was trained."""
    return assessment(trained, split, examinations(trained, split))


def assessment(trained: Trained, split: Split, parts: dict[str, Examination]) -> dict[str, Any]:
    """What `assess` returns, for a caller who already has the `examinations`."""
    figures = {name: part.figures() for name, part in parts.items()}
    return describe(trained) | {"split": split.name} | figures


def examinations(trained: Trained, split: Split) -> dict[str, Examination]:
    """The model's ranks of the `valid` and the `test` targets."""
    check_held_out(split)
    _check_numbering(trained, split.data)
    leaked = trained.horizon.covers(split.data.interactions) & (split.valid | split.test)
    if leaked.any():
        raise InputError(
            f"the model was trained on {int(leaked.sum()):,} of this split's held-out events,"
            " so its figures would flatter it: fit it on the split itself"
        )
    _check_learned(trained, split)
    seed = trained.model.config.seed
    return {
        "valid": examine(trained.ranker, split.data, split.valid, seed),
        "test": examine(trained.ranker, split.data, split.test, seed),
    }


def describe(trained: Trained) -> dict[str, Any]:
    """How the model was trained, as values for JSON."""
    outcome = trained.outcome
    return {
        "model": trained.name,
        "settings": asdict(trained.model.config),
        "epochs": len(outcome.epochs),
        "best_epoch": outcome.best_epoch,
        "interrupted": outcome.interrupted,
        "train_seconds": outcome.train_seconds,
    }


def check_held_out(split: Split) -> None:
    """Raises `InputError` unless there is something to validate and to test on."""
    if not isinstance(split, Split):
        raise InputError(f"evaluate takes a split, not {type(split).__name__}: call data.split()")
    if not (split.valid.any() and split.test.any()):
        needs = "events at three different times, or with three events for --split last-event"
        if split.name == "global-time":
            needs = "an earlier event and one among the latest of all, in both held-out periods"
        raise InputError(
            f"the {split.name} split leaves nothing to evaluate on: that takes users with {needs}"
        )


def _check_learned(trained: Trained, split: Split) -> None:
    """Times cannot show a leak if the model read them otherwise, or not at all. Counts can."""
    events = split.data.interactions
    past = events.target & ~unseen(events, split.valid) & ~unseen(events, split.test)
    counts = events.item[past].bincount(minlength=len(split.data.items))
    if excess := int((trained.model.popularity.cpu() - counts).clamp(min=0).sum()):
        raise InputError(
            f"the model was trained on at least {excess:,} of this split's held-out events, or on"
            " other data, so its figures would flatter it: fit it on the split itself"
        )


def _check_numbering(trained: Trained, data: Corpus) -> None:
    own, count = trained.corpus, len(trained.horizon)
    users = zip(own.users.ids()[:count], data.users.ids(), strict=False)
    agree = {
        "items": own.items == data.items,
        "event types": own.event_types == data.event_types,
        "users": all(mine in (theirs, None) for mine, theirs in users),
    }
    for what, same in agree.items():
        if not same:
            raise InputError(
                f"this split's {what} are not those of the model: evaluate on a split of the data"
                " that it was fitted on, read with the same filters"
            )
