"""Attention over the paths of one event."""

import torch
from torch import Tensor
from torch_geometric.utils import segment, softmax


class PathPooling(torch.nn.Module):
    r"""Pools each event's paths into one vector (HSRec, equations 13 and 14).

    .. math:: \mathbf{z} = \sum_m \mathrm{softmax}_m(\mathbf{w}^\top \mathbf{p}_m) \, \mathbf{p}_m

    An event without paths, such as padding, gets zeros.

    Args:
        channels: Size of a path embedding.

    Shapes:
        - input: paths ``[P, C]``, sorted by event, and ``ptr`` ``[E + 1]``
        - output: events ``[E, C]`` and weights ``[P]``
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.score = torch.nn.Linear(channels, 1, bias=False)

    def reset_parameters(self) -> None:
        self.score.reset_parameters()

    def forward(self, paths: Tensor, ptr: Tensor) -> tuple[Tensor, Tensor]:
        weight = softmax(self.score(paths), ptr=ptr)
        return segment(weight * paths, ptr, reduce="sum"), weight.squeeze(-1)
