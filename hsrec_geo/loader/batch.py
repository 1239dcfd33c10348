"""What a model is given."""

from dataclasses import dataclass, replace
from typing import Any, Self

import torch
from torch import Tensor


@dataclass(frozen=True)
class Movable:
    """A dataclass of tensors, and of such dataclasses."""

    def to(self, device: torch.device | str) -> Self:
        """The same, on a device."""
        parts = vars(self).items()
        return replace(
            self, **{k: x.to(device) for k, x in parts if isinstance(x, Tensor | Movable)}
        )


@dataclass(frozen=True)
class Batch(Movable):
    """Sequences of events in time order, padded on the right with copies of the last one.

    Attributes:
        user: ``[B]``, or -1 for someone whom the model does not know.
        item: ``[B, L]``.
        time: ``[B, L]``, int64 nanoseconds.
        kind: ``[B, L]``, the event types.
        timed: ``[B]``, whether a row's times are real, and not just an order.
        length: ``[B]``, the number of real events, at least 1.
        last: ``[B]``, the one position of each row to predict from. None asks for every position.
        wait: ``[B, Q]``, what is asked at each position: 0 for the rest of the basket, and for a
            new one the `time_bucket` of the time until then. None is a new one, at any time.
        query: The `Query` that the batch was cut from, outside training.
    """

    user: Tensor
    item: Tensor
    time: Tensor
    kind: Tensor
    timed: Tensor
    length: Tensor
    last: Tensor | None = None
    wait: Tensor | None = None
    query: Any = None

    @property
    def real(self) -> Tensor:
        """``[B, L]``, false at padding."""
        return torch.arange(self.item.size(1), device=self.item.device) < self.length.unsqueeze(1)
