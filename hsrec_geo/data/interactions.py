"""Events as tensors, in the order in which each user made them."""

from dataclasses import dataclass
from typing import Any

import hsrec_geo.pyg  # noqa: F401

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hsrec_geo.data.events import INTERACT, EventArrays


@dataclass(frozen=True)
class Interactions:
    """Numbered events, sorted stably by user and time. Every tensor has the shape ``[E]``.

    Attributes:
        user: User numbers.
        item: Item numbers.
        time: Unix nanoseconds, or row numbers if the events have no time.
        step: Rises by one wherever the user or the time changes.
        kind: Event type numbers, 0 if there are no types.
        target: Whether the event is predicted and counts as seen.
        rating: Ratings, if there are any.
        part: 0 for training, 1 for validation and 2 for test, if the events came split.
        origin: `OBSERVED` and `UNDATED`, if any event has one of them.
    """

    user: Tensor
    item: Tensor
    time: Tensor
    step: Tensor
    kind: Tensor
    target: Tensor
    rating: Tensor | None = None
    part: Tensor | None = None
    origin: Tensor | None = None

    def __len__(self) -> int:
        return len(self.item)

    def __getitem__(self, span: slice) -> "Interactions":
        return Interactions(**{name: x[span] for name, x in vars(self).items() if x is not None})

    @classmethod
    def of(cls, graph: HeteroData) -> "Interactions":
        """Returns a view of a graph's interaction edges."""
        edges = graph[INTERACT]
        user, item = edges.edge_index
        optional = map(edges.get, ("rating", "part", "origin"))
        return cls(user, item, edges.time, edges.step, edges.kind, edges.target, *optional)

    @classmethod
    def from_numpy(cls, events: EventArrays) -> "Interactions":
        """Returns a view of arrays, with the users and the items as rows of one tensor."""
        fields = {k: torch.from_numpy(x) for k, x in vars(events).items() if x is not None}
        fields["user"], fields["item"] = torch.from_numpy(events.edge_index)
        return cls(**fields)

    @property
    def edge_index(self) -> Tensor:
        """As `EventArrays.edge_index`."""
        rows, both = (self.user, self.item), self.user._base
        if both is not None and both.shape[:-1] == (2,) and all(map(Tensor.is_set_to, rows, both)):
            return both
        return torch.stack(rows)

    def numpy(self) -> EventArrays:
        """Returns a view as arrays."""
        arrays: dict[str, Any] = {k: x.numpy() for k, x in vars(self).items() if x is not None}
        return EventArrays(**arrays)

    @classmethod
    def sort(cls, **columns: np.ndarray) -> "Interactions":
        """As `EventArrays.sort`."""
        return cls.from_numpy(EventArrays.sort(**columns))

    def columns(self) -> dict[str, np.ndarray]:
        """As `EventArrays.columns`."""
        return self.numpy().columns()

    def select(self, keep: np.ndarray) -> "Interactions":
        """Returns the events under a mask."""
        return self if keep.all() else self.from_numpy(self.numpy().select(keep))
