"""How far into each user's history a model has learned."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from hsrec_geo.data import Interactions
from hsrec_geo.transforms.splits import Split


@dataclass(frozen=True)
class TrainingCutoff:
    """Training takes a prefix of each history. Every tensor has one entry a user, ``[U]``.

    Attributes:
        time: That of the last event that was learned.
        ties: How many events of that time were learned. 0 for a user who taught nothing.
        held_back: Whether the user's last step was kept out only to tell when to stop.
    """

    time: Tensor
    ties: Tensor
    held_back: Tensor

    def __len__(self) -> int:
        return len(self.time)

    @classmethod
    def of(cls, split: Split) -> Self:
        """The cut-off of a model that was trained on `split`."""
        events, users = split.data.interactions, len(split.data.users)
        user, time = events.user[split.train], events.time[split.train]
        last = time.new_zeros(users).scatter_reduce_(0, user, time, "amax", include_self=False)
        ties = user[time == last[user]].bincount(minlength=users)
        held_back = events.user[split.valid].bincount(minlength=users) > 0
        return cls(last, ties, held_back & (split.name == "for-use"))

    def without(self, users: Tensor) -> Self:
        """The same, with nothing about these users."""
        users = users[users < len(self)]
        return type(self)(**{name: x.index_fill(0, users, 0) for name, x in vars(self).items()})

    def covers(self, events: Interactions) -> Tensor:
        """Marks the events that lie within what was learned. Users beyond ``U`` are new."""
        return torch.from_numpy(events.numpy().up_to(self.time.numpy(), self.ties.numpy()))
