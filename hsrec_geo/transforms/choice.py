"""Chooses a split by its name."""

import logging

from hsrec_geo.data import Corpus
from hsrec_geo.errors import InputError
from hsrec_geo.transforms.given import given_split
from hsrec_geo.transforms.sessions import session_split
from hsrec_geo.transforms.splits import SESSIONS, SPLITS, Split

logger = logging.getLogger(__name__)


def split(corpus: Corpus, name: str = "last-step") -> Split:
    """Splits a corpus for evaluation. Users too short to hold out from only train.

    Args:
        corpus: The events.
        name: ``last-step`` tests on each user's last order or timestamp, whole, and validates on
            the one before. ``last-event`` does so with single events, as papers do.
            ``global-time`` trains on the first 80% of all targets by one clock, and marks each
            user's first step with a history in each of the next two tenths. ``80-10-10`` tests
            on the last tenth of each user's targets, and validates on the tenth before.
            ``sessions`` holds out whole users, and asks at every prefix of each.
            ``given`` is the split that came with the data.
    """
    if name == "given":
        return given_split(corpus)
    if name == SESSIONS:
        return session_split(corpus)
    if name not in SPLITS:
        raise InputError(
            f'unknown split="{name}": choose from {", ".join(SPLITS)}, {SESSIONS}, given'
        )
    result = Split(corpus, name, *SPLITS[name](corpus.interactions))
    if name == "global-time" and not result.train.any():
        raise InputError(
            'split="global-time" leaves nothing to learn from, as most events have the earliest'
            ' time: check time_column=, or choose split="last-event"'
        )
    return result


def default_split(corpus: Corpus) -> Split:
    """The split that came with the data, or else one by the clock, or else `last-step`."""
    if corpus.interactions.part is not None:
        return given_split(corpus)
    if corpus.timed:
        result = Split(corpus, "global-time", *SPLITS["global-time"](corpus.interactions))
        if result.train.any() and result.valid.any() and result.test.any():
            return result
        logger.warning(
            "The times allow no cut by one clock, so each user's last events are held out"
        )
    return split(corpus, "last-step")
