"""The properties of training data that default settings follow from."""

import math
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from hsrec_geo.loader.histories import Histories


@dataclass(frozen=True)
class Statistics:
    """A few numbers about a set of training histories.

    Attributes:
        events: Number of events.
        items: Number of items with events.
        mean_length: Events a user, among users with any.
        repeat_share: The share of predicted events whose item the user had in an earlier step.
        tie_agreement: When two items follow each other within a step more than once, how often
            their order is that of the time before. It is a half if the order is arbitrary.
    """

    events: int
    items: int
    mean_length: float
    repeat_share: float
    tie_agreement: float

    @property
    def density(self) -> float:
        """Events an item."""
        return self.events / self.items

    @property
    def sparsity(self) -> float:
        """1 at 12 events an item or fewer, falling with their logarithm to 0 at 60."""
        return min(1.0, max(0.0, math.log(60 / self.density, 5)))

    @classmethod
    def of(cls, histories: Histories) -> Self:
        row, index = histories.entries()
        events = histories.events[index]
        size = int(events.item.max()) + 1
        chosen = events.target
        return cls(
            events=len(row),
            items=len(events.item.unique()),
            mean_length=len(row) / int((histories.length > 0).sum()),
            repeat_share=_repeat_share((row * size + events.item)[chosen], events.step[chosen]),
            tie_agreement=_tie_agreement(events.item, events.step, size),
        )


def _repeat_share(pair: Tensor, step: Tensor) -> float:
    pair, order = pair.sort(stable=True)
    again = (pair.diff() == 0) & (step[order].diff() > 0)
    return int(again.sum()) / max(len(pair), 1)


def _tie_agreement(item: Tensor, step: Tensor, size: int) -> float:
    tied = (step.diff() == 0) & (item.diff() != 0)
    first, second = item[:-1][tied], item[1:][tied]
    pair = torch.minimum(first, second) * size + torch.maximum(first, second)
    pair, order = pair.sort(stable=True)
    agrees = ~(first < second)[order].diff()[pair.diff() == 0]
    # Twenty imagined coin tosses keep a handful of pairs from deciding.
    return (int(agrees.sum()) + 10) / (len(agrees) + 20)
