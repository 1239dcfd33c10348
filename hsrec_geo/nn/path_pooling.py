"""Attention over the paths of one event."""

from typing import Any

import torch
from torch import Tensor
from torch_geometric.nn.aggr import Aggregation
from torch_geometric.utils import softmax

from hsrec_geo.nn.shapes import shapes_are_fixed


class PathPooling(Aggregation):
    r"""Pools each event's paths into one vector (HSRec, equations 13 and 14).

    .. math:: \mathbf{z} = \sum_m \mathrm{softmax}_m(\mathbf{w}^\top \mathbf{p}_m) \, \mathbf{p}_m

    An event without paths, such as padding, gets zeros. It is a PyG aggregation: given an
    ``index``, or ``ptr`` by keyword, it returns the events alone.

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

    def __call__(self, x: Tensor, index: Tensor | None = None, *args: Any, **kwargs: Any) -> Any:
        alone = index is not None and len(index) and not (args or kwargs)
        if index is not None and alone and (shapes_are_fixed() or index[-1] == len(x)):
            return self.attend(x, index)  # It ends as a `ptr` does.
        return super().__call__(x, index, *args, **kwargs)

    def attend(self, paths: Tensor, ptr: Tensor) -> tuple[Tensor, Tensor]:
        """The events, and the weight of each path."""
        if torch.jit.is_tracing():  # ONNX has no reduction by segments.
            path = torch.arange(len(paths), device=paths.device)
            own = ((ptr[:-1, None] <= path) & (path < ptr[1:, None])).to(paths.dtype)
            weights = (self.score(paths).T + (own - 1) * 1e30).softmax(1) * own
            return weights @ paths, weights.sum(0)
        weight = softmax(self.score(paths), ptr=ptr)
        return self.reduce(weight * paths, ptr=ptr, dim=0), weight.squeeze(-1)

    def forward(
        self,
        x: Tensor,
        index: Tensor | None = None,
        ptr: Tensor | None = None,
        dim_size: int | None = None,
        dim: int = -2,
    ) -> Tensor:
        weight = softmax(self.score(x), index, ptr, dim_size, dim)
        return self.reduce(weight * x, index, ptr, dim_size, dim)
