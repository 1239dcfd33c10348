"""The properties of training data that default settings follow from."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from hsrec_geo.counts.trend import best_half_life
from hsrec_geo.data.events import NO_DATE
from hsrec_geo.data.merging import DAY
from hsrec_geo.loader.histories import Histories
from hsrec_geo.loader.shards import BLOCK_EVENTS

_LATEST = 200_000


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
        basket_size: Events a step.
    """

    events: int
    items: int
    mean_length: float
    repeat_share: float
    tie_agreement: float
    period: float = 0.0
    half_life: float = 0.0
    basket_size: float = 1.0

    @property
    def density(self) -> float:
        """Events an item."""
        return self.events / self.items

    @property
    def sparsity(self) -> float:
        """1 at 12 events an item or fewer, falling with their logarithm to 0 at 60."""
        return min(1.0, max(0.0, math.log(60 / self.density, 5)))

    @classmethod
    def of(cls, histories: Histories, mask: Tensor | None = None) -> Self:
        """Those of all events, or of those that `mask` marks. It reads a block at a time."""
        size = int(histories.events.item.max()) + 1
        chosen, sums, latest = torch.zeros(size, dtype=torch.bool), Counter[str](), []
        ends: list[int] = []
        for block in (run.compact(mask).to("cpu") for run in histories.runs(BLOCK_EVENTS)):
            events, row = block.events, torch.repeat_interleave(block.length)
            target, item = events.target, events.item
            chosen[item] = True
            sums.update(events=len(row), users=int(block.length.count_nonzero()))
            sums.update(steps=len(events.step.unique_consecutive()))
            sums.update(_repeats((row * size + item)[target], events.step[target]))
            sums.update(_ties(item, events.step, size))
            if (dated := target & block.timed[row] & (events.time > NO_DATE // 2)).any():
                latest.append(_latest(torch.stack([item[dated], events.time[dated]]).numpy()))
                ends += map(int, events.time[dated].aminmax())
        period, half_life = _pace(latest, max(ends, default=0) - min(ends, default=0))
        return cls(
            events=sums["events"],
            items=int(chosen.sum()),
            mean_length=sums["events"] / sums["users"],
            repeat_share=sums["repeats"] / max(sums["targets"], 1),
            # Twenty imagined coin tosses keep a handful of pairs from deciding.
            tie_agreement=(sums["agreeing"] + 10) / (sums["ties"] + 20),
            period=period,
            half_life=half_life,
            basket_size=sums["events"] / sums["steps"],
        )


def _latest(events: np.ndarray) -> np.ndarray:
    """Of items and times ``[2, E]``, those that decide the half-life, in the order of time."""
    time = events[1]
    first = max(len(time) - _LATEST, 0)
    events = events[:, time >= np.partition(time, first)[first]]
    return events[:, events[1].argsort(kind="stable")[-_LATEST:]]


def _pace(latest: list[np.ndarray], span: float) -> tuple[float, float]:
    """The period and the half-life, to two digits."""
    if not span:
        return 0.0, 0.0
    item, time = _latest(np.hstack(latest))
    best = best_half_life(item, time, span * 4.0 ** -np.arange(1, 7))
    return float(f"{span / DAY:.2g}"), float(f"{best / DAY:.2g}")


def _repeats(pair: Tensor, step: Tensor) -> dict[str, int]:
    pair, order = pair.sort(stable=True)
    again = (pair.diff() == 0) & (step[order].diff() > 0)
    return {"repeats": int(again.sum()), "targets": len(pair)}


def _ties(item: Tensor, step: Tensor, size: int) -> dict[str, int]:
    tied = (step.diff() == 0) & (item.diff() != 0)
    first, second = item[:-1][tied], item[1:][tied]
    pair = torch.minimum(first, second) * size + torch.maximum(first, second)
    pair, order = pair.sort(stable=True)
    agrees = ~(first < second)[order].diff()[pair.diff() == 0]
    return {"agreeing": int(agrees.sum()), "ties": len(agrees)}
