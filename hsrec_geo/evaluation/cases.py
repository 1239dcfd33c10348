"""Held-out histories and their targets."""

from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from hsrec_geo.counts import Counts
from hsrec_geo.data import Corpus
from hsrec_geo.loader import Histories, Query
from hsrec_geo.loader.batch import Movable
from hsrec_geo.models import Config, Model
from hsrec_geo.transforms import Split, unseen

TABLES = 8


def split_counts(
    data: Corpus, counted: Tensor | None, config: Config, known_items: int = 0
) -> Counts:
    """The counts of the events that `counted` marks, or of all."""
    events = data.events if counted is None else data.events.select(counted.numpy())
    return config.counting.counts(data, events, known_items or len(data.items))


def table_times(time: Tensor | None, tables: int = TABLES) -> Tensor | None:
    """Rounds the times of requests down to a few, so that they share tables of neighbours."""
    if time is None or not len(time):
        return None
    grid = time.sort().values[torch.arange(tables) * len(time) // tables]
    return grid[torch.searchsorted(grid, time, right=True) - 1]


@dataclass(frozen=True)
class Cases(Movable):
    """Histories, each with the distinct items that came next.

    Attributes:
        query: Everything that each user did before what is `unseen`.
        row: ``[T]``, the history of each target, in ascending order.
        item: ``[T]``, the targets.
    """

    query: Query
    row: Tensor
    item: Tensor

    @classmethod
    def of(cls, data: Corpus, held_out: Tensor, every_prefix: bool = False) -> Self:
        """One case for each user with an event that `held_out` marks, or for each such basket."""
        events, everyone = data.interactions, Histories.from_graph(data.graph, data.timed)
        if every_prefix:
            steps, row = events.step[held_out].unique_consecutive(return_inverse=True)
            end = torch.searchsorted(events.step, steps)
            histories = replace(everyone[events.user[end]], end=end)
        else:
            users, row = events.user[held_out].unique_consecutive(return_inverse=True)
            later = events.user[unseen(events, held_out)].bincount(minlength=len(data.users))
            histories = replace(everyone[users], end=everyone.end[users] - later[users])
        pair = (row * len(data.items) + events.item[held_out]).unique()
        return cls(Query(histories), pair // len(data.items), pair % len(data.items))

    @classmethod
    def of_split(cls, split: Split, held_out: Tensor, model: Model) -> Self:
        """The same, with all that a model may know when it is asked.

        By one clock, that is the time of the request and every event strictly before it. Otherwise
        it is the counts of the events that the model has learned.
        """
        data, config = split.data, model.config
        cases = cls.of(data, held_out, split.every_prefix)
        timed = split.by_clock or (config.clock and data.timed)
        time = cases.histories.events.time[cases.histories.end] - 1 if timed else None
        counted = split.before_test if config.refit and held_out is split.test else split.train
        known = split_counts(data, None if split.by_clock else counted, config, model.known_items)
        query = replace(cases.query, time=time, counts=known, table_time=table_times(time))
        return replace(cases, query=query)

    def __len__(self) -> int:
        return len(self.query)

    def select(self, keep: Tensor) -> Self:
        """The cases that `keep` ``[R]`` marks."""
        kept, number = keep[self.row], keep.cumsum(0) - 1
        return type(self)(self.query[keep], number[self.row[kept]], self.item[kept])

    def sample(self, limit: int) -> Self:
        """At most `limit` cases, always the same ones."""
        lots = torch.randperm(len(self), generator=torch.Generator().manual_seed(0))
        return self.select(lots.to(self.row.device) < limit)

    @property
    def histories(self) -> Histories:
        return self.query.history

    @property
    def tied(self) -> Tensor:
        """``[R]``, whether the first target belongs to the same step as the event before it."""
        step, end = self.histories.events.step, self.histories.end
        return (self.histories.length > 0) & (step[end] == step[end - 1])

    @property
    def repeats(self) -> Tensor:
        """``[T]``, whether a target is in its history."""
        row, item = self.histories.seen()
        return torch.isin(self.row << 32 | self.item, row << 32 | item)
