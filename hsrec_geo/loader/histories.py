"""Runs of events, one a user."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import torch
from torch import Tensor
from torch_geometric.data import HeteroData
from torch_geometric.utils import cumsum

from hsrec_geo.data import INTERACT
from hsrec_geo.data.graphs import events_of
from hsrec_geo.errors import InputError
from hsrec_geo.loader.batch import Batch, Movable
from hsrec_geo.nn.table import lookup


@dataclass(frozen=True)
class Events(Movable):
    """Columns of events, with the meanings that they have on a graph's `interact` edges."""

    item: Tensor
    time: Tensor
    step: Tensor
    kind: Tensor
    target: Tensor

    def __getitem__(self, index: Tensor) -> "Events":
        return Events(**{name: column[index] for name, column in vars(self).items()})


@dataclass(frozen=True)
class Histories(Movable):
    """History `r` is `events[start[r]:end[r]]`, in time order. Selecting rows copies no event.

    Attributes:
        events: The events of all rows.
        user: ``[R]``, or -1 for someone whom the model does not know.
        start: ``[R]``.
        end: ``[R]``.
        timed: ``[R]``, whether a row's times are real, and not just an order.
    """

    events: Events
    user: Tensor
    start: Tensor
    end: Tensor
    timed: Tensor

    @classmethod
    def from_graph(cls, graph: HeteroData, timed: bool, mask: Tensor | None = None) -> Self:
        """One row for each user of a graph.

        Args:
            graph: A `Corpus`'s graph, or any that `adopt_graph` takes. Times become nanoseconds.
            timed: Whether the events' `time` is real. If they have none, their order stands in.
            mask: ``[E]``, the events to keep, in the order of the graph's edges.
        """
        read = events_of(graph, mask)
        if timed and "time" not in graph[INTERACT]:
            raise InputError(f"the {INTERACT} edges have no time: add one, or pass timed=False")
        user, columns = read.events.user, read.events
        events = Events(columns.item, columns.time, columns.step, columns.kind, columns.target)
        ptr = cumsum(user.bincount(minlength=read.num_users))
        users = torch.arange(len(ptr) - 1, device=user.device)
        return cls(events, users, ptr[:-1], ptr[1:], torch.full_like(users, timed).bool())

    def __len__(self) -> int:
        return len(self.user)

    def __getitem__(self, rows: Tensor | slice) -> Self:
        columns = self.user, self.start, self.end, self.timed
        return type(self)(self.events, *(column[rows] for column in columns))

    def take(self, rows: Tensor) -> Self:
        """Like indexing, but faster, for row numbers that are on the same device."""
        columns = self.user, self.start, self.end, self.timed
        return type(self)(self.events, *(lookup(column, rows) for column in columns))

    @property
    def length(self) -> Tensor:
        """``[R]``, the number of events."""
        return self.end - self.start

    def entries(self, size: int | None = None) -> tuple[Tensor, Tensor]:
        """The row, and the index into `events`, of every event of every row.

        Given a `size`, the list is cut to that, or starts again.
        """
        length = self.length
        ends = length.cumsum(0)
        if size is None:
            row = torch.repeat_interleave(length)
            number = torch.arange(len(row), device=row.device)
        else:
            number = torch.arange(size, device=ends.device) % ends[-1]
            row = torch.searchsorted(ends, number, right=True)
        return row, number + (self.end - ends)[row]

    def compact(self, mask: Tensor | None = None) -> Self:
        """The same rows with a copy of their own events alone, or of those that `mask` marks."""
        row, index = self.entries()
        if mask is not None:
            row, index = row[kept := mask[index]], index[kept]
        ptr = cumsum(row.bincount(minlength=len(self)))
        return replace(self, events=self.events[index], start=ptr[:-1], end=ptr[1:])

    def runs(self, size: int) -> list[Self]:
        """Cuts the rows into runs of about `size` events."""
        run = cumsum(self.length)[:-1] // size
        ptr = cumsum(run.unique_consecutive(return_counts=True)[1]).tolist()
        return [self[first:stop] for first, stop in pairwise(ptr)]

    def seen(self) -> tuple[Tensor, Tensor]:
        """The row and the item of every event that counts as having seen that item."""
        row, index = self.entries()
        counts = self.events.target[index]
        return row[counts], self.events.item[index[counts]]

    def grid(self, width: int | None = None) -> Tensor:
        """``[R, L]`` indices into `events`; a row that ends early repeats its last."""
        offset = torch.arange(width or int(self.length.max()), device=self.start.device)
        return torch.minimum(self.start.unsqueeze(1) + offset, self.end.unsqueeze(1) - 1)

    def batch(self, grid: Tensor | None = None) -> Batch:
        """All events of these rows, none of which may be empty, to predict at every position."""
        index, events = self.grid() if grid is None else grid, self.events
        item, time, kind = (
            lookup(column, index) for column in (events.item, events.time, events.kind)
        )
        return Batch(self.user, item, time, kind, self.timed, self.length)

    def recent(self, max_length: int) -> Batch:
        """The latest events of these rows, none of which may be empty, to predict what follows."""
        batch = replace(self, start=torch.maximum(self.start, self.end - max_length)).batch()
        return replace(batch, last=batch.length - 1)
