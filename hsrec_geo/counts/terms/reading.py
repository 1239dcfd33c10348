"""A request as all the terms have read it: their candidates, and the inputs of the gates."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from hsrec_geo.counts.candidates import distinct_items
from hsrec_geo.counts.request import Request
from hsrec_geo.counts.terms.base import CountTerm, log_hours
from hsrec_geo.counts.terms.people import PeopleTerm
from hsrec_geo.counts.terms.repeat import RepeatTerm
from hsrec_geo.counts.terms.trend import TrendTerm
from hsrec_geo.counts.terms.words import WordsTerm

COUNT_TERMS: dict[str, type[CountTerm]] = {
    "people": PeopleTerm,
    "words": WordsTerm,
    "repeat": RepeatTerm,
    "trend": TrendTerm,
}

SCALE = 3.0
"""The learned score is divided by this, to be of the size of the other values."""

OWN_VALUES, OWN_CONTEXT = 2, 4
"""How many values of an item, and how many numbers of the context, come from no term."""


class Reading:
    """Some of `COUNT_TERMS`, by their `names`, on one request.

    Args:
        request: The histories and the counts.
        names: The terms.
        clock: Whether the model reads the time of a request.
    """

    def __init__(self, request: Request, names: Iterable[str], clock: bool) -> None:
        self.request, self.clock = request, clock
        self.terms = {name: COUNT_TERMS[name](request) for name in names}

    def offers(self, repeats: bool = True) -> list[np.ndarray]:
        """The candidates ``[R, K]`` of each term, which without `repeats` need be no own item."""
        return [term.candidates() for term in self.terms.values() if repeats or not term.offers_own]

    def candidates(self, shortlist: np.ndarray, repeats: bool = True) -> np.ndarray:
        """``[R, N]``, the `shortlist` and what the terms offer, each once, padded with -1."""
        return distinct_items([shortlist, *self.offers(repeats)])

    def inputs(
        self, items: np.ndarray, learned: np.ndarray | None, events: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The values ``[F, R, N]`` of `items` ``[R, N]``, and the context ``[G, R]``.

        Args:
            items: Each row's candidates.
            learned: ``[R, N]``, their centred scores. None hides what training has learned.
            events: ``[I]``, each item's training events.
        """
        request, terms = self.request, self.terms.values()
        own = np.zeros((OWN_VALUES, *items.shape), np.float32)
        if learned is not None:
            own[0] = learned / SCALE
            # Set against an item's count so far, its total would tell its future.
            own[1] = np.log1p(events[items]) / 2 if self.clock else 0
        values = np.concatenate([own, *(term.values(items) for term in terms)], dtype=np.float32)
        waited = request.timed & (request.at is not None)
        gap = log_hours(request.now - request.last_time) * waited
        flags = [gap, request.present, request.cart, [learned is not None] * len(request)]
        context: list[Any] = [flags, *(term.context() for term in terms)]
        return values, np.concatenate(context, dtype=np.float32)
