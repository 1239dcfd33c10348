"""Training batches."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch_geometric.utils import cumsum

from hsrec_geo.loader.batch import Batch
from hsrec_geo.loader.histories import Histories

UNTIMED_SHARE = 0.05
"""The share of windows whose times are hidden, so that histories without times can be served."""


@dataclass(frozen=True)
class Lesson:
    """A batch, and what followed each of its events.

    Attributes:
        batch: The inputs.
        target: ``[B, L]``, the next item.
        counts: ``[B, L]``, whether that item is to be predicted.
        histories: The whole training history that each row was cut from.
        offset: ``[B]``, the index in `histories.events` of each row's first event.
    """

    batch: Batch
    target: Tensor
    counts: Tensor
    histories: Histories
    offset: Tensor

    def later(self) -> tuple[Tensor, Tensor]:
        """For each position ``[B, L]``, a random one of its row's later targets, if that counts."""
        last = self.batch.length.unsqueeze(1) - 1
        position = torch.arange(self.target.size(1), device=last.device)
        room = last - position
        drawn = torch.minimum(position + 1 + (torch.rand_like(room.float()) * room).long(), last)
        return self.target.gather(1, drawn), self.counts.gather(1, drawn) & (room > 0)

    def first_seen(self, items: Tensor, num_items: int) -> Tensor:
        """``[B, N]``, the position from which each row has seen each of the distinct `items`.

        It is 0 for an item seen before the window, and above ``L`` for one that is neither in
        the window nor its last target.
        """
        row, index = self.histories.entries()
        events, never = self.histories.events, self.target.size(1) + 1
        column = items.new_full((num_items,), len(items))
        column[items] = torch.arange(len(items), device=items.device)
        position = torch.where(events.target[index], (index - self.offset[row]).clamp(0), never)
        first = items.new_full((len(self.offset), len(items) + 1), never, dtype=torch.int32)
        cell = row * first.size(1) + column[events.item[index]]
        first.view(-1).scatter_reduce_(0, cell, position.int(), "amin")
        return first[:, :-1]


class WindowLoader:
    """Cuts every history into windows, and groups windows of like length into batches.

    The cuts move each epoch, so every event is predicted once an epoch from varying context, while
    attention stays as cheap as the window is short. It draws from the global generator.

    Args:
        histories: Training histories that tile their events, as `Histories.from_graph` gives.
        max_length: Most input events in a window.
        batch_events: About how many events a batch predicts.
        shuffle_ties: Whether the events of one step are put in a new order each epoch.
    """

    def __init__(
        self, histories: Histories, max_length: int, batch_events: int, shuffle_ties: bool
    ) -> None:
        self.histories = histories[histories.length > 1]
        self.max_length = max_length
        self.batch_events = batch_events
        self.shuffle_ties = shuffle_ties

    def __len__(self) -> int:
        """Most batches in an epoch."""
        return max(1, round(int((self.histories.length - 1).sum()) / self.batch_events))

    def epoch(self) -> "Epoch":
        """Draws the batches of one pass over the data."""
        histories = self._shuffled() if self.shuffle_ties else self.histories
        row, start, end = self._cut(histories)
        length = end - start
        order = (length + torch.rand_like(length.double())).argsort()
        batch = (length[order].cumsum(0) - 1) * len(self) // length.sum()
        groups = order.split(batch.unique_consecutive(return_counts=True)[1].tolist())
        timed = histories.timed[row] & (torch.rand_like(row.float()) >= UNTIMED_SHARE)
        windows = Histories(histories.events, histories.user[row], start, end, timed)
        return Epoch(histories[row], windows, [groups[i] for i in torch.randperm(len(groups))])

    def _shuffled(self) -> Histories:
        events = self.histories.events
        mixed = torch.randperm(len(events.step), device=events.step.device)
        order = mixed[events.step[mixed].argsort(stable=True)]
        return replace(self.histories, events=replace(events[order], time=events.time))

    def _cut(self, histories: Histories) -> tuple[Tensor, Tensor, Tensor]:
        """Each window's history and range of inputs. A history's last event is no input."""
        inputs, size = histories.length - 1, self.max_length
        lead = torch.randint_like(inputs, size) * (inputs > size)
        count = (inputs + lead + size - 1) // size
        row = torch.repeat_interleave(count)
        number = torch.arange(len(row), device=row.device) - cumsum(count)[row]
        start = histories.start[row] - lead[row] + number * size
        end = torch.minimum(start + size, histories.end[row] - 1)
        return row, torch.maximum(start, histories.start[row]), end


@dataclass(frozen=True)
class Epoch:
    """A sequence of lessons, each made when it is asked for."""

    histories: Histories
    windows: Histories
    groups: list[Tensor]

    def __len__(self) -> int:
        return len(self.groups)

    def __getitem__(self, number: int) -> Lesson:
        rows = self.groups[number]
        windows = self.windows[rows]
        batch, following, events = windows.batch(), windows.grid() + 1, windows.events
        counts = batch.real & events.target[following]
        return Lesson(batch, events.item[following], counts, self.histories[rows], windows.start)
