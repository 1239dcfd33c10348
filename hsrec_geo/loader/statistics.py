"""The properties of training data that default settings follow from."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from hsrec_geo.counts.trend import best_half_life
from hsrec_geo.data.interactions import NO_DATE
from hsrec_geo.data.merging import DAY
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
        period: The days from the first event to the last, or 0 without times.
        half_life: The days at which decayed counts best foretell the latest events, or 0.
    """

    events: int
    items: int
    mean_length: float
    repeat_share: float
    tie_agreement: float
    period: float = 0.0
    half_life: float = 0.0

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
        dated = chosen & histories.timed[row] & (events.time > NO_DATE // 2)
        period, half_life = _pace(
            events.item[dated].cpu().numpy(), events.time[dated].cpu().numpy()
        )
        return cls(
            events=len(row),
            items=len(events.item.unique()),
            mean_length=len(row) / int((histories.length > 0).sum()),
            repeat_share=_repeat_share((row * size + events.item)[chosen], events.step[chosen]),
            tie_agreement=_tie_agreement(events.item, events.step, size),
            period=period,
            half_life=half_life,
        )


def _pace(item: np.ndarray, time: np.ndarray) -> tuple[float, float]:
    """The period and the half-life, to two digits. Only the latest events decide the second."""
    if not len(time) or not (span := float(np.ptp(time))):
        return 0.0, 0.0
    latest = time.argsort(kind="stable")[-200_000:]
    best = best_half_life(item[latest], time[latest], span * 4.0 ** -np.arange(1, 7))
    return float(f"{span / DAY:.2g}"), float(f"{best / DAY:.2g}")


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
