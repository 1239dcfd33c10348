"""The training events of a `HeteroData`, to be looked up as of any time."""

import math

import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hsrec_geo.data.graphs import events_of
from hsrec_geo.errors import InputError
from hsrec_geo.nn.shapes import shapes_are_fixed


class EventGraph(torch.nn.Module):
    """Who chose what and when: what pair queries and paths through other users may read.

    Times are those of the graph's own `time`, in its unit. Without one, an event's time is its
    place among the edges. Like `FactGraph`, it adds nothing to a state dict.

    Args:
        graph: A graph with ``("user", "interact", "item")`` edges, in any order.
        mask: ``[E]``, the training events among those edges. By default, all.

    Attributes:
        user: ``[E]``, ascending.
        item: ``[E]``.
        moment: ``[E]``, the place of each event's time in `clock`, ascending within a user.
        clock: ``[T]``, the distinct times, ascending.
        tick: ``batch.time // tick`` is a loader's time in the graph's unit.
    """

    user: Tensor
    item: Tensor
    moment: Tensor
    clock: Tensor
    key: Tensor

    def __init__(self, graph: HeteroData, mask: Tensor | None = None) -> None:
        super().__init__()
        read = events_of(graph, mask)
        self.num_users, self.tick = read.num_users, read.tick
        clock, moment = (read.events.time // self.tick).unique(return_inverse=True)
        self.register_buffer("user", read.events.user, persistent=False)
        self.register_buffer("item", read.events.item, persistent=False)
        self.register_buffer("moment", moment, persistent=False)
        self.register_buffer("clock", clock, persistent=False)
        self.register_buffer("key", self.user * len(clock) + moment, persistent=False)
        # A loader's nanoseconds, taken for the graph's seconds, would lay the whole future open.
        self.implausible = math.inf
        if self.tick > 1 and len(clock):
            self.implausible = max(self.tick * max(int(clock[0]), 1), 10 * int(clock[-1]))

    def moment_of(self, time: Tensor) -> Tensor:
        """For times ``[*]``, the `moment` below which events are strictly earlier."""
        if time.is_floating_point():
            raise InputError(f"time must be int64, as {time.dtype} cannot keep events apart")
        if not shapes_are_fixed() and time.numel() and int(time.max()) >= self.implausible:
            raise InputError(
                f"time {int(time.max())} is not in the graph's unit, where the last event is at"
                f" {int(self.clock[-1])}: pass a loader's times as batch.time // events.tick"
            )
        return torch.searchsorted(self.clock, time.long().contiguous())

    def latest(self, user: Tensor, before: Tensor, most: int) -> tuple[Tensor, Tensor]:
        """The last items of users ``[B]`` before moments ``[B]``.

        Returns:
            Items in time order ``[B, most]``, padded on the right, and their number ``[B]``.
        """
        first = torch.searchsorted(self.key, user * len(self.clock))
        end = torch.searchsorted(self.key, user * len(self.clock) + before)
        length = (end - first).clamp(max=most)
        if not len(self.item):
            return user.new_zeros(len(user), most), length
        index = (end - length).unsqueeze(1) + torch.arange(most, device=user.device)
        return self.item[index.clamp(max=len(self.item) - 1)], length
