"""Refusing a split that a model cannot be judged on fairly."""

from torch import Tensor

from hsrec_geo.data import Corpus
from hsrec_geo.errors import InputError
from hsrec_geo.models import Model
from hsrec_geo.transforms import Split, unseen
from hsrec_geo.transforms.cutoff import TrainingCutoff


def check_fair(
    split: Split, model: Model, corpus: Corpus, cutoff: TrainingCutoff, refitted: bool
) -> None:
    """Raises `InputError` unless the split holds out events that the model has not learned.

    Args:
        split: What it is to be evaluated on.
        model: The model.
        corpus: What it was trained on.
        cutoff: How much of that it learned.
        refitted: Whether its validation metrics were taken before it learned those events.
    """
    check_held_out(split)
    _check_numbering(corpus, len(cutoff), split.data)
    leaked = cutoff.covers(split.data.interactions) & (
        split.test if refitted else split.valid | split.test
    )
    if leaked.any():
        raise InputError(
            f"the model was trained on {int(leaked.sum()):,} of this split's held-out events,"
            " so its figures would flatter it: fit it on the split itself"
        )
    events = split.data.interactions
    past = split.before_test & (True if refitted else ~unseen(events, split.valid))
    _check_learned(model, events.item[events.target & past])


def check_held_out(split: Split) -> None:
    """Raises `InputError` unless there is something to validate and to test on."""
    if not isinstance(split, Split):
        raise InputError(f"evaluate takes a split, not {type(split).__name__}: call data.split()")
    if not (split.valid.any() and split.test.any()):
        needs = 'events at three different times, or with three events for split="last-event"'
        if split.name == "global-time":
            needs = "an earlier event and one among the latest of all, in both held-out periods"
        raise InputError(
            f"the {split.name} split leaves nothing to evaluate on: that takes users with {needs}"
        )


def _check_learned(model: Model, past: Tensor) -> None:
    """Times cannot show a leak if the model read them otherwise, or not at all. Counts can."""
    counts = past.bincount(minlength=model.num_items)
    if excess := int((model.popularity.cpu() - counts).clamp(min=0).sum()):
        raise InputError(
            f"the model was trained on at least {excess:,} of this split's held-out events, or on"
            " other data, so its figures would flatter it: fit it on the split itself"
        )


def _check_numbering(own: Corpus, count: int, data: Corpus) -> None:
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
