"""Layers that read how long ago something happened."""

import torch
from torch import Tensor

from hsrec_geo.nn.attention import take_last
from hsrec_geo.nn.table import Table, lookup

UNKNOWN = 32
"""The bucket of a span of time that is not known. Bucket 31, the last known one, is 34 years."""


def time_bucket(nanoseconds: Tensor, known: Tensor) -> Tensor:
    """0 for no time at all, and one bucket more each time that the span doubles."""
    seconds = nanoseconds.clamp(min=0).float() * 1e-9
    bucket = (seconds + 1).log2().ceil().clamp(max=UNKNOWN - 1).long()
    return torch.where(known, bucket, UNKNOWN)


class TimeGapEmbedding(torch.nn.Module):
    """Embeds the time between each event and the one before it, on a logarithmic scale.

    Args:
        channels: Size of the embedding.

    Shapes:
        - input: int64 nanoseconds ``[B, L]``, and whether each row's times are real ``[B]``
        - output: ``[B, L, C]``
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.gaps = Table(UNKNOWN + 1, channels)

    def reset_parameters(self) -> None:
        self.gaps.reset_parameters()

    def forward(self, time: Tensor, timed: Tensor) -> Tensor:
        follows = torch.arange(time.size(1), device=time.device) > 0
        return self.gaps(time_bucket(time - time.roll(1, 1), timed.unsqueeze(1) & follows))


class RecencyDecay(torch.nn.Module):
    r"""How much each event still counts at each later one.

    .. math:: \delta = \exp(a_{\text{events since}} + b_{\text{time since}} + c_{\text{kind}})

    It starts as one over one plus the number of events since, and is 0 before the event.

    Args:
        num_kinds: Number of event types.

    Shapes:
        - input: int64 nanoseconds ``[B, L]``, whether each row's times are real ``[B]``, event
          types ``[B, L]``; optionally `last` ``[B]``, the one position to look back from
        - output: ``[B, L, Q]``, where ``Q`` is ``L``, or 1 with `last`
    """

    PACE = 4.0
    """A learning-rate scale: Adam moves all parameters alike, and these have much further to go."""

    def __init__(self, num_kinds: int = 1) -> None:
        super().__init__()
        self.by_distance = torch.nn.Parameter(torch.empty(16))
        self.by_time = torch.nn.Parameter(torch.empty(UNKNOWN + 1))
        self.by_kind = torch.nn.Parameter(torch.empty(num_kinds))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        for parameter in self.parameters():
            torch.nn.init.zeros_(parameter)

    def forward(
        self, time: Tensor, timed: Tensor, kind: Tensor, last: Tensor | None = None
    ) -> Tensor:
        position = torch.arange(time.size(1), device=time.device).unsqueeze(1)
        distance = (position.T if last is None else last.view(-1, 1, 1)) - position
        steps = (distance.clamp(min=0) + 1).to(self.by_time.dtype)
        bucket = (2 * steps.log2()).round().long().clamp(max=len(self.by_distance) - 1)
        age = take_last(time, last).unsqueeze(1) - time.unsqueeze(2)
        # With a copy of the table for each row, a GPU's gradients do not all queue up at one.
        span = time_bucket(age, timed.view(-1, 1, 1))
        learned = (
            lookup(self.by_distance, bucket)
            + self.by_time.expand(len(span), -1).gather(1, span.flatten(1)).view_as(span)
            + lookup(self.by_kind, kind).unsqueeze(2)
        )
        return (self.PACE * learned).exp() * ((distance >= 0) / steps)


class WaitEncoder(torch.nn.Module):
    r"""Turns a query towards what is asked: the rest of a basket, or a new one after some time.

    .. math:: (1 + \mathbf{d}_w) \odot \mathbf{q}
        + \mathbf{V} \, \mathrm{relu}(\mathbf{W} \mathbf{q} + \mathbf{e}_w)

    Args:
        channels: Size of a query.

    Shapes:
        - input: queries ``[*, C]``, and ``[*]``: 0 for the same basket, or else a `time_bucket`
        - output: ``[*, C]``
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.waits = Table(UNKNOWN + 1, 2 * channels)
        self.hidden = torch.nn.Linear(channels, channels)
        self.output = torch.nn.Linear(channels, channels, bias=False)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        self.waits.reset_parameters()
        self.hidden.reset_parameters()
        torch.nn.init.zeros_(self.output.weight)

    def forward(self, query: Tensor, wait: Tensor) -> Tensor:
        # Each bucket adds to the one before, so that rare ones are like their neighbours.
        shift, scale = lookup(self.waits.weight.cumsum(0), wait).chunk(2, dim=-1)
        return query * (1 + scale) + self.output((self.hidden(query) + shift).relu())
