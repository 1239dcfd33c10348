"""Warm starts: carrying a module's tensors over to a catalogue that has grown."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Growth:
    """How the graph has changed between two models.

    A module whose tensors need more than rows of zeros at their end defines ``grow(old, growth)``.

    Attributes:
        frozen: Whether the new model is to serve as it is. Otherwise it is to be trained on, and
            keeps its own buffers, which describe the new data.
        node: ``[V]``, the new number of each old node. Entities move up behind the new items.
        kept: The old items, less those that have lost a fact.
    """

    frozen: bool
    node: Tensor
    kept: Tensor

    def apply(self, new: torch.nn.Module, old: torch.nn.Module) -> None:
        """Lets each part of `new` take over from the part of `old` that has its name."""
        earlier = dict(old.named_modules())
        with torch.no_grad():
            for name, module in new.named_modules():
                if name in earlier:
                    grow = getattr(type(module), "grow", lambda *x: self.pad(*x[:2]))
                    grow(module, earlier[name], self)

    def pad(self, new: torch.nn.Module, old: torch.nn.Module) -> None:
        """Copies a module's own tensors into the start of their successors, and zeroes the rest."""
        sources, targets = old.state_dict(), new.state_dict()
        learned = dict(new.named_parameters(recurse=False))
        for name in targets.keys() & sources.keys():
            wanted = self.frozen or name in learned or name.startswith("running_")
            if wanted and "." not in name:
                targets[name].zero_()[tuple(map(slice, sources[name].shape))] = sources[name]

    def move_rows(self, new: Tensor, old: Tensor) -> None:
        """Gives each old node its row again, and each new node zeros."""
        new.zero_()[self.node] = old.to(new.device)

    def renumber(self, node: Tensor) -> Tensor:
        """The new numbers of old nodes. Padding, -1, stays."""
        return torch.where(node < 0, node, self.node[node])
