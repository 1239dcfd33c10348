"""The terms that read counts, and the gates that weigh them against what the model has learned."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
import torch
from torch import Tensor

from hsrec_geo import nn
from hsrec_geo.counts.candidates import SHORTLIST as SHORTLIST
from hsrec_geo.counts.candidates import distinct_items
from hsrec_geo.counts.request import Request
from hsrec_geo.models.hsrec.counted import CountTerm, log_hours
from hsrec_geo.models.hsrec.people import PeopleTerm
from hsrec_geo.models.hsrec.repeat import RepeatTerm
from hsrec_geo.models.hsrec.trend import TrendTerm
from hsrec_geo.models.hsrec.words import WordsTerm

COUNT_TERMS: dict[str, type[CountTerm]] = {
    "people": PeopleTerm,
    "words": WordsTerm,
    "repeat": RepeatTerm,
    "trend": TrendTerm,
}

SCALE = 3.0
"""The learned score is divided by this, to be of the size of the other values."""

_OWN_VALUES, _OWN_CONTEXT = 2, 4


@dataclass(frozen=True)
class Reading:
    """A request, as each term has read it."""

    request: Request
    terms: dict[str, CountTerm]

    def candidates(self, shortlist: np.ndarray) -> np.ndarray:
        """``[R, N]``, the `shortlist` and what the terms offer, each once, padded with -1."""
        return distinct_items([shortlist, *self.offers()])

    def offers(self) -> list[np.ndarray]:
        """The candidates ``[R, K]`` of each term."""
        return [term.candidates() for term in self.terms.values()]


class GatedTerms(torch.nn.Module):
    """Scores an item by the sum of its values, each times its gate.

    The first two values are what training has learned: the score, less the mean of the catalogue's,
    and how many events it learned that from. The others are those of the terms. Until the gates
    are fitted, the score is the learned one.

    Args:
        names: Which of `COUNT_TERMS`.
        channels: Size of an item's vector, with its bias.
        hidden: Size of the gates' hidden layer.
        clock: Whether the time of a request is read.
        num_items: Size of the catalogue in training.
    """

    centre: Tensor
    known_items: Tensor

    def __init__(
        self, names: list[str], channels: int, hidden: int, clock: bool, num_items: int
    ) -> None:
        super().__init__()
        self.names, self.clock = names, clock
        kinds = [COUNT_TERMS[name] for name in names]
        ends = list(accumulate((kind.width for kind in kinds), initial=_OWN_VALUES))
        self.columns = dict(zip(names, (slice(*span) for span in pairwise(ends)), strict=True))
        context = _OWN_CONTEXT + sum(kind.context_width for kind in kinds)
        with torch.random.fork_rng(devices=[]):
            self.gates = nn.Gates(ends[-1], context, hidden).requires_grad_(False)
        self.register_buffer("centre", torch.zeros(channels))
        self.register_buffer("known_items", torch.tensor(num_items))
        self.gates.output.bias[0] = SCALE

    def reset_parameters(self) -> None:
        self.gates.reset_parameters()
        self.gates.output.bias[0] = SCALE

    def read(self, request: Request) -> Reading:
        """Lets each term read a request."""
        return Reading(request, {name: COUNT_TERMS[name](request) for name in self.names})

    def inputs(
        self, reading: Reading, items: Tensor, learned: Tensor | None, events: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The values ``[R, N, F]`` of `items` ``[R, N]``, and the context ``[R, G]``.

        Args:
            reading: The request.
            items: Each row's candidates.
            learned: ``[R, N]``, their centred scores. None hides what training has learned.
            events: ``[I]``, each item's training events.
        """
        request, terms, index = reading.request, reading.terms.values(), items.cpu().numpy()
        own = np.zeros((_OWN_VALUES, *index.shape), np.float32)
        if learned is not None:
            own[0] = learned.detach().cpu().numpy() / SCALE
            # Set against an item's count so far, its total would tell its future.
            own[1] = np.log1p(events.cpu().numpy()[index]) / 2 if self.clock else 0
        values = np.concatenate([own, *(term.values(index) for term in terms)], dtype=np.float32)
        waited = request.timed & (request.at is not None)
        gap = log_hours(request.now - request.last_time) * waited
        flags = [gap, request.present, request.cart, np.full(len(request), learned is not None)]
        context = np.vstack([*flags, *(term.context() for term in terms)]).astype(np.float32)
        return (
            torch.from_numpy(values).to(items.device).permute(1, 2, 0),
            torch.from_numpy(context).to(items.device).T,
        )

    def forward(self, values: Tensor, context: Tensor) -> Tensor:
        return (self.gates(values, context) * values).sum(2)

    def parts(
        self, values: Tensor, context: Tensor, learned: dict[str, Tensor]
    ) -> dict[str, Tensor]:
        """The score by term ``[R, N]``, given the `learned` terms that its first value sums."""
        gates = self.gates(values, context)
        amounts = gates * values
        parts = {name: part * gates[..., 0] / SCALE for name, part in learned.items()}
        parts["sequence"] = parts["sequence"] + amounts[..., 1]
        for name, columns in self.columns.items():
            parts[name] = parts.get(name, 0) + amounts[..., columns].sum(2)
        return parts
