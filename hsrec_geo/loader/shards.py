"""Training events in blocks of users, so that no stage of an epoch needs memory for all of them."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from hsrec_geo.errors import InputError
from hsrec_geo.loader.histories import Events, Histories
from hsrec_geo.loader.windows import Lesson, WindowLoader

BLOCK_EVENTS = 2**22
"""About the most events whose batches are drawn at once."""

_INTEGERS = torch.int8, torch.int16, torch.int32, torch.int64


@dataclass(frozen=True)
class Shard:
    """What one process holds of the training events.

    Attributes:
        blocks: Its users' histories, in the narrowest types. All shards have equally many.
        item_events: ``[I]``, each item's events in all shards.
        predicted: How many events an epoch predicts in all shards.
        alone: Whether it is the only shard.
    """

    blocks: list[Histories]
    item_events: Tensor
    predicted: int
    alone: bool


def deal(
    everyone: Histories,
    train: Tensor,
    item_events: Tensor,
    user_events: Tensor,
    processes: int = 1,
    from_first: bool = False,
    each: int | None = None,
) -> list[Shard]:
    """Deals the users out, longest history first, so that all blocks are alike.

    Args:
        everyone: One history for each user.
        train: ``[E]``, the events to keep.
        item_events: ``[I]``, how many of those each item has.
        user_events: ``[U]``, and each user.
        processes: The number of shards.
        from_first: As for `WindowLoader`.
        each: How many blocks a shard has. By default, enough for `BLOCK_EVENTS`.
    """
    predicted = (user_events - int(not from_first)).clamp(min=0)
    users, total = int(predicted.count_nonzero()), int(predicted.sum())
    if users < processes:
        raise InputError(f"only {users} users have events to predict: use at most as many devices")
    each = each or math.ceil(int(user_events.sum()) / processes / BLOCK_EVENTS)
    count = processes * min(each, users // processes)
    order = user_events.argsort(descending=True, stable=True)
    blocks = [
        _cast(everyone[order[first::count].sort().values].compact(train), _narrow)
        for first in range(count)
    ]
    return [
        Shard(blocks[rank::processes], item_events, total, processes == 1)
        for rank in range(processes)
    ]


class ShardLoader:
    """A `WindowLoader` for one block after another. An epoch has as many steps in every shard.

    Args:
        shard: The events.
        batch_events: About how many events a step predicts, in all shards together.
        loader: Makes the loader of a block.
        device: Where the lessons are made.
    """

    def __init__(
        self,
        shard: Shard,
        batch_events: int,
        loader: Callable[[Histories], WindowLoader],
        device: torch.device,
    ) -> None:
        self.blocks, self.loader = [block.to(device) for block in shard.blocks], loader
        self.block_steps = max(1, round(shard.predicted / batch_events / len(self.blocks)))
        self.only_block = shard.alone and len(self.blocks) == 1

    def __len__(self) -> int:
        """Most steps in an epoch."""
        return self.block_steps * len(self.blocks)

    def epoch(self, parts: int = 1) -> tuple[int, Iterator[list[Lesson]]]:
        """Draws an epoch: its number of steps, and the lesson of each in so many parts."""
        if self.only_block:
            lessons = self.loader(_cast(self.blocks[0], Tensor.long)).epoch(self.block_steps)
            return len(lessons), (lessons.in_parts(n, parts) for n in range(len(lessons)))
        order = torch.randperm(len(self.blocks)).tolist()
        return len(self), (step for n in order for step in self._steps(self.blocks[n], parts))

    def _steps(self, block: Histories, parts: int) -> Iterator[list[Lesson]]:
        lessons = self.loader(_cast(block, Tensor.long)).epoch(self.block_steps)
        for number in range(len(lessons)):
            yield lessons.in_parts(number, parts)
        for _ in range(len(lessons), self.block_steps):  # Its windows were too few to go round.
            idle = lessons.in_parts(0, parts)[0]
            yield [replace(idle, counts=torch.zeros_like(idle.counts))]


def _narrow(numbers: Tensor) -> Tensor:
    most = int(numbers.max())
    return numbers.to(next(kind for kind in _INTEGERS if most <= torch.iinfo(kind).max))


def _cast(block: Histories, cast: Callable[[Tensor], Tensor]) -> Histories:
    own = block.events
    events = Events(cast(own.item), own.time, cast(own.step), cast(own.kind), own.target)
    return replace(block, events=events)
