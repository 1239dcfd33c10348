"""Held-out histories and their targets."""

from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from hsrec_geo.data import INTERACT, Corpus
from hsrec_geo.loader import Histories, Query
from hsrec_geo.loader.batch import Movable
from hsrec_geo.transforms import unseen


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
    def of(cls, data: Corpus, held_out: Tensor) -> Self:
        """One case for each user with an event among those that `held_out` marks."""
        user, item = data.graph[INTERACT].edge_index[:, held_out]
        users, row = user.unique_consecutive(return_inverse=True)
        events = data.interactions
        seen = events.user[~unseen(events, held_out)].bincount(minlength=len(data.users))
        histories = Histories.from_graph(data.graph, data.timed)[users]
        histories = replace(histories, end=histories.start + seen[users])
        pair = (row * len(data.items) + item).unique()
        return cls(Query(histories), pair // len(data.items), pair % len(data.items))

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
