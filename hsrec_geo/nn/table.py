"""An embedding table."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
import torch.nn.functional as F
from torch import Tensor


@contextmanager
def sparse_gradients(tables: Sequence[Tensor]) -> Iterator[None]:
    """Within this block, our layers give these parameters gradients of only the rows read."""
    for table in tables:
        vars(table)["sparse_gradient"] = True
    try:
        yield
    finally:
        for table in tables:
            vars(table).pop("sparse_gradient", None)


def has_sparse_gradient(table: Tensor) -> bool:
    """Whether it is among those of `sparse_gradients`."""
    return getattr(table, "sparse_gradient", False)


def lookup(table: Tensor, index: Tensor) -> Tensor:
    """`table[index]`, with a backward pass that is several times faster on the CPU."""
    if torch.jit.is_tracing():  # One operation, where the last line has three.
        return table[index]
    # CUDA waits for the host when a sum of sparse gradients has more entries than their table.
    sparse = has_sparse_gradient(table) and (table.is_cpu or 16 * index.numel() < table.numel())
    if sparse and table.dim() == 2:
        return F.embedding(index, table, sparse=True)
    if sparse:
        return table.gather(0, index.flatten(), sparse_grad=True).view_as(index)
    return table.index_select(0, index.flatten()).view(*index.shape, *table.shape[1:])


def keep_rows(x: Tensor, keep: Tensor) -> Tensor:
    """Zeroes the rows of `x` that `keep` does not mark. A product with booleans is far slower."""
    return x * keep.to(x.dtype).unsqueeze(-1)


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
