"""Training batches."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch_geometric.utils import cumsum, scatter

from hsrec_geo.loader.batch import Batch, Movable
from hsrec_geo.loader.histories import Histories
from hsrec_geo.nn.recency import UNKNOWN, time_bucket
from hsrec_geo.nn.shapes import locate, shapes_are_fixed
from hsrec_geo.nn.table import lookup

UNTIMED_SHARE = 0.05
"""The share of windows whose times are hidden, so that histories without times can be served."""

NEXT_BASKET_SHARE = 0.6
"""The share of the positions within a basket that ask for the next basket, where there is one."""


@dataclass(frozen=True)
class Lesson(Movable):
    """A batch, and what followed each of its events.

    Attributes:
        batch: The inputs.
        target: ``[B, L]``, the next item.
        counts: ``[B, L]``, whether that item is to be predicted.
        histories: The whole training history that each row was cut from.
        offset: ``[B]``, the index in `histories.events` of each row's first event.
        room: If shapes are to be fixed, at least the number of events in `histories`.
    """

    batch: Batch
    target: Tensor
    counts: Tensor
    histories: Histories
    offset: Tensor
    room: int | None = None

    def later(self) -> tuple[Tensor, Tensor]:
        """For each position ``[B, L]``, a random one of its row's later targets, if that counts."""
        last = self.batch.length.unsqueeze(1) - 1
        position = torch.arange(self.target.size(1), device=last.device)
        room = last - position
        drawn = torch.minimum(position + 1 + (torch.rand_like(room.float()) * room).long(), last)
        return self.target.gather(1, drawn), self.counts.gather(1, drawn) & (room > 0)

    def first_seen(self, items: Tensor, num_items: int) -> Tensor:
        """``[B, N]``, the position from which each row has seen each of `items`.

        It is 0 for an item seen before the window, and above ``L`` for one that is neither in
        the window nor its last target.
        """
        row, index = self.histories.entries(self.room)
        events, never = self.histories.events, self.target.size(1) + 1
        places = locate(torch.cat([items, events.item[index]]), items, num_items)
        own, column = places[: len(items)], places[len(items) :]
        counts = events.target[index] & (column >= 0)
        position = torch.where(counts, (index - self.offset[row]).clamp(0), never)
        # What does not count can go anywhere, and on a GPU must not all go to one cell.
        cell = row * len(items) + torch.where(counts, column, index % len(items))
        first = items.new_full((len(self.offset), len(items)), never, dtype=torch.int32)
        first.view(-1).scatter_reduce_(0, cell, position.int(), "amin")
        return first.index_select(1, own)


class WindowLoader:
    """Cuts every history into windows, and groups windows of like length into batches.

    The cuts move each epoch, so every event is predicted once an epoch from varying context, while
    attention stays as cheap as the window is short. It draws from the global generator.

    Args:
        histories: Training histories that tile their events, as `Histories.from_graph` gives.
        max_length: Most input events in a window.
        batch_events: About how many events a batch predicts.
        shuffle_ties: Whether the events of one step are put in a new order each epoch.
        from_first: Whether a history's first event is a target too. Its input is another user's
            event, in an untimed window, so this is only for models that read no item.
        baskets: Whether a lesson says what it asks at each position, in `Batch.wait`. Some of the
            positions within a basket then ask for an item of the next one.
    """

    def __init__(
        self,
        histories: Histories,
        max_length: int,
        batch_events: int,
        shuffle_ties: bool,
        from_first: bool = False,
        baskets: bool = False,
    ) -> None:
        self.unasked = 0 if from_first else 1
        self.histories = histories[histories.length > self.unasked]
        self.max_length = max_length
        self.batch_events = batch_events
        self.shuffle_ties = shuffle_ties
        self.baskets = baskets

    def __iter__(self) -> Iterator[Lesson]:
        """The lessons of a new epoch."""
        epoch = self.epoch()
        return (epoch[number] for number in range(len(epoch)))

    def __len__(self) -> int:
        """Most batches in an epoch."""
        return max(1, round(self.num_events / self.batch_events))

    @property
    def num_events(self) -> int:
        """How many an epoch predicts."""
        return int((self.histories.length - self.unasked).sum())

    def epoch(self, batches: int | None = None) -> "Epoch":
        """Draws the batches of one pass over the data: at most so many, if that is given."""
        histories = self._shuffled() if self.shuffle_ties else self.histories
        asked = _questions(histories) if self.baskets else None
        row, start, end = self._cut(histories)
        length = end - start
        order = (length + torch.rand_like(length.double())).argsort()
        batch = (length[order].cumsum(0) - 1) * (batches or len(self)) // length.sum()
        sizes = batch.unique_consecutive(return_counts=True)[1]
        histories, groups = histories.take(row), order.split(sizes.tolist())
        timed = histories.timed & (torch.rand_like(row.float()) >= UNTIMED_SHARE)
        windows = replace(histories, start=start, end=end, timed=timed & (start >= histories.start))
        widths = length[order[sizes.cumsum(0) - 1]].tolist()
        turns = torch.randperm(len(groups)).tolist()
        room = None
        if shapes_are_fixed():
            room = _round_up(int(scatter(histories.length[order], batch).max()), 1)
            widths = [min(_round_up(width, 1), self.max_length) for width in widths]
        return Epoch(histories, windows, [(groups[i], widths[i]) for i in turns], room, asked)

    def _shuffled(self) -> Histories:
        events = self.histories.events
        mixed = torch.randperm(len(events.step), device=events.step.device)
        order = mixed[events.step[mixed].argsort(stable=True)]
        return replace(self.histories, events=replace(events[order], time=events.time))

    def _cut(self, histories: Histories) -> tuple[Tensor, Tensor, Tensor]:
        """Each window's history and range of inputs. A history's last event is no input."""
        inputs, size = histories.length - self.unasked, self.max_length
        lead = torch.randint_like(inputs, size) * (inputs > size)
        count = (inputs + lead + size - 1) // size
        row = torch.repeat_interleave(count)
        number = torch.arange(len(row), device=row.device) - cumsum(count)[row]
        stop = histories.end[row] - 1
        first = stop - inputs[row]
        start = first - lead[row] + number * size
        return row, torch.maximum(start, first), torch.minimum(start + size, stop)


@dataclass(frozen=True)
class Epoch:
    """A sequence of lessons, each made when it is asked for, without waiting for the device.

    Attributes:
        histories: The history that each window was cut from.
        windows: The inputs.
        groups: For each lesson, its windows and its number of positions.
        room: As in `Lesson`. With it, rows that count for nothing round the lessons up to a few
            recurring shapes.
        asked: ``[2, E]``, the index of the target that follows each event, and the wait for it.
            By default, the target is the next event.
        part: Which share of every lesson's rows to take.
        parts: How many shares there are. Rows that count for nothing make them equal.
    """

    histories: Histories
    windows: Histories
    groups: list[tuple[Tensor, int]]
    room: int | None = None
    asked: Tensor | None = None
    part: int = 0
    parts: int = 1

    def __len__(self) -> int:
        return len(self.groups)

    def in_parts(self, number: int, parts: int) -> list[Lesson]:
        """The rows of one lesson, dealt into smaller lessons."""
        parts = min(parts, len(self.groups[number][0]))
        return [replace(self, part=part, parts=parts)[number] for part in range(parts)]

    def __getitem__(self, number: int) -> Lesson:
        rows, width = self.groups[number]
        size = -(-len(rows) // self.parts)
        size = size if self.room is None else _round_up(size, 3)
        place = torch.arange(size, device=rows.device) * self.parts + self.part
        rows, real = rows[place.clamp(max=len(rows) - 1)], place < len(rows)
        windows, events = self.windows.take(rows), self.windows.events
        grid = windows.grid(width)
        batch, following = windows.batch(grid.clamp(min=0)), grid + 1
        if self.asked is not None:
            following, wait = (lookup(column, grid) for column in self.asked)
            batch = replace(
                batch, wait=torch.where(batch.timed.unsqueeze(1) | (wait == 0), wait, UNKNOWN)
            )
        counts = batch.real & lookup(events.target, following) & real.unsqueeze(1)
        target = lookup(events.item, following)
        return Lesson(batch, target, counts, self.histories.take(rows), windows.start, self.room)


def _questions(histories: Histories) -> Tensor:
    """Draws `Epoch.asked`."""
    events, size = histories.events, len(histories.events.item)
    here = torch.arange(size, device=events.item.device)
    start = torch.searchsorted(events.step, events.step, right=True)
    closes = torch.zeros(size + 1, dtype=torch.bool, device=here.device).index_fill_(
        0, histories.end, True
    )
    opens = (start == here + 1) | (
        ~closes[start] & (torch.rand_like(here.float()) < NEXT_BASKET_SHARE)
    )
    start = start.clamp(max=size - 1)
    length = torch.searchsorted(events.step, events.step[start], right=True) - start
    drawn = start + torch.randint_like(length, 2**62) % length
    # A request may come at any time before the user acts on it.
    early = torch.rand_like(here.float()).mul_(2).clamp_(max=1)
    wait = time_bucket((events.time[start] - events.time) * early, torch.tensor(True)).clamp(min=1)
    return torch.stack([torch.where(opens, drawn, (here + 1).clamp(max=size - 1)), wait * opens])


def _round_up(number: int, bits: int) -> int:
    """The next whole number with at most that many significant bits."""
    unit = 1 << max(0, number.bit_length() - bits)
    return -(-number // unit) * unit
