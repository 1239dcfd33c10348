"""An embedding table."""

import torch
from torch import Tensor


def lookup(table: Tensor, index: Tensor) -> Tensor:
    """`table[index]`, with a backward pass that is several times faster on the CPU."""
    return table.index_select(0, index.flatten()).view(*index.shape, *table.shape[1:])


class Table(torch.nn.Module):
    """Learned vectors, looked up by index.

    Args:
        rows: Number of vectors.
        channels: Size of a vector.
        std: Standard deviation of the initial values.

    Shapes:
        - input: indices ``[*]``
        - output: ``[*, C]``
    """

    def __init__(self, rows: int, channels: int, std: float = 0.02) -> None:
        super().__init__()
        self.std = std
        self.weight = torch.nn.Parameter(torch.empty(rows, channels))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        torch.nn.init.normal_(self.weight, std=self.std)

    def forward(self, index: Tensor) -> Tensor:
        return lookup(self.weight, index)

    def extra_repr(self) -> str:
        return "{}, {}".format(*self.weight.shape)
