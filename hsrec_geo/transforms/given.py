"""The split that came with the data."""

import logging

import torch
from torch import Tensor
from torch_geometric.utils import scatter

from hsrec_geo.data import Corpus, Interactions
from hsrec_geo.data.parts import TEST, TRAIN, VALID
from hsrec_geo.errors import InputError
from hsrec_geo.transforms.splits import Split, unseen

logger = logging.getLogger(__name__)


def given_split(corpus: Corpus) -> Split:
    """Splits a corpus by the tables that its events came from.

    All of a user's targets in a part are predicted from one history. Those that have none are
    neither predicted nor learned. Without a validation part, each user's last training basket
    that has a target validates, if an earlier target is left to learn from.
    """
    events = corpus.interactions
    if events.part is None:
        raise InputError(
            'this data has no "given" split: choose another split=, or read files for training,'
            " validation and test with Dataset.from_splits"
        )
    train = events.part == TRAIN
    valid, test = (_targets(events, part) for part in (VALID, TEST))
    if not (events.part == VALID).any():
        valid = _last_basket(events, train & events.target)
    train &= ~unseen(events, valid) & ~unseen(events, test)
    return Split(corpus, "given", train, valid, test)


def _targets(events: Interactions, part: int) -> Tensor:
    """Marks the targets of a held-out part that have a history."""
    held_out = events.target & (events.part == part)
    targets = held_out & _of_users_with(events, ~unseen(events, held_out))
    if lost := int((held_out & ~targets).sum()):
        name = "validation" if part == VALID else "test"
        if not targets.any():
            raise InputError(
                f"no user of the {name} part has an earlier event to predict from:"
                ' choose split="sessions", or split each user\'s events and spell their ids alike'
            )
        logger.warning("Skipped %s targets (%s): the user has no earlier event", name, f"{lost:,}")
    return targets


def _last_basket(events: Interactions, among: Tensor) -> Tensor:
    """Marks each user's last basket of marked events, unless it is the only one."""
    last = scatter(events.step * among, events.user, reduce="max")[events.user]
    return among & (events.step == last) & _of_users_with(events, among & (events.step < last))


def _of_users_with(events: Interactions, marked: Tensor) -> Tensor:
    return torch.isin(events.user, events.user[marked].unique_consecutive())
