"""Item vectors that know the graph."""

import torch
from torch import Tensor

from hsrec_geo.nn.bag import sum_rows


class ItemEncoder(torch.nn.Module):
    r"""One round of message passing, from an item's neighbours to the item.

    .. math:: \mathbf{v}_i = \mathbf{x}_i
        + \frac{\mathbf{w}}{\sqrt{|N(i)|}} \odot \sum_{n \in N(i)} \mathbf{x}_n

    An item that nobody has chosen yet has :math:`\mathbf{x}_i = 0`, and is its message alone.

    Args:
        channels: Size of a vector.

    Shapes:
        - input: the items' own vectors ``[N, C]``, the vectors of all nodes ``[V, C]``, and each
          item's neighbours ``[N, K]``, where -1 is none
        - output: ``[N, C]``
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(torch.empty(channels))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        torch.nn.init.ones_(self.weight)

    def forward(self, own: Tensor, nodes: Tensor, neighbours: Tensor) -> Tensor:
        real = neighbours >= 0
        scale = real.sum(1, keepdim=True).clamp(min=1).to(own.dtype).rsqrt()
        return own + sum_rows(nodes, neighbours, real) * scale * self.weight
