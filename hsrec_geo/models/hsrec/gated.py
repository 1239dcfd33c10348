"""The gates that weigh the terms which read counts against what the model has learned."""

from itertools import accumulate, pairwise

import torch
from torch import Tensor

from hsrec_geo import nn
from hsrec_geo.counts.candidates import SHORTLIST as SHORTLIST
from hsrec_geo.counts.request import Request
from hsrec_geo.counts.terms.reading import COUNT_TERMS, OWN_CONTEXT, OWN_VALUES, SCALE, Reading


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
        ends = list(accumulate((kind.width for kind in kinds), initial=OWN_VALUES))
        self.columns = dict(zip(names, (slice(*span) for span in pairwise(ends)), strict=True))
        context = OWN_CONTEXT + sum(kind.context_width for kind in kinds)
        with torch.random.fork_rng(devices=[]):
            self.gates = nn.Gates(ends[-1], context, hidden).requires_grad_(False)
        self.register_buffer("centre", torch.zeros(channels))
        self.register_buffer("known_items", torch.tensor(num_items))
        self.gates.output.bias[0] = SCALE

    def reset_parameters(self) -> None:
        self.gates.reset_parameters()
        self.gates.output.bias[0] = SCALE

    def prior(self, users: int) -> Tensor:
        """``[F]``, gates that rank like a cheap baseline, and trust weights as `users` grow."""
        prior = torch.zeros_like(self.gates.output.bias)
        prior[0] = SCALE / 2 * users / (users + 400)
        for name, columns in self.columns.items():
            for place, gate in COUNT_TERMS[name].prior.items():
                prior[columns.start + place] = gate
        return prior

    def read(self, request: Request) -> Reading:
        """Lets each term read a request."""
        return Reading(request, self.names, self.clock)

    def inputs(
        self, reading: Reading, items: Tensor, learned: Tensor | None, events: Tensor
    ) -> tuple[Tensor, Tensor]:
        """`Reading.inputs` as tensors: the values ``[R, N, F]`` and the context ``[R, G]``."""
        scores = None if learned is None else learned.detach().cpu().numpy()
        values, context = reading.inputs(items.cpu().numpy(), scores, events.cpu().numpy())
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
