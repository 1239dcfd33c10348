"""The built-in graph encoders, made of PyG's own convolutions."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch_geometric.nn import GAT, GraphSAGE, LGConv, RGCNConv
from torch_geometric.nn.inits import reset


class RGCN(torch.nn.Module):
    """A stack of `RGCNConv` (Schlichtkrull et al., 2018), with ReLU between them.

    Args:
        channels: Size of a node's features.
        layers: Number of convolutions.
        num_relations: Number of edge types. Their weights are mixtures of four shared bases.

    Shapes:
        - input: features ``[N, C]``, `edge_index` ``[2, E]`` and `edge_type` ``[E]``
        - output: ``[N, C]``
    """

    def __init__(self, channels: int, layers: int, num_relations: int) -> None:
        super().__init__()
        self.convolutions = torch.nn.ModuleList(
            RGCNConv(channels, channels, max(1, num_relations), num_bases=4) for _ in range(layers)
        )

    def reset_parameters(self) -> None:
        reset(self.convolutions)

    def forward(self, x: Tensor, edge_index: Tensor, edge_type: Tensor) -> Tensor:
        for number, convolution in enumerate(self.convolutions):
            x = convolution(x.relu() if number else x, edge_index, edge_type).to(x.dtype)
        return x


class LightPropagation(torch.nn.Module):
    r"""Propagation without weights, as in LightGCN (He et al., 2020).

    .. math:: \mathbf{X}' = \frac{1}{K} \sum_{k=1}^{K} (\mathbf{D}^{-1} \mathbf{A})^k \mathbf{X}

    It takes means, since a sample does not hold the degrees of the nodes at its rim.

    Args:
        layers: :math:`K`.

    Shapes:
        - input: features ``[N, C]`` and `edge_index` ``[2, E]``
        - output: ``[N, C]``
    """

    def __init__(self, layers: int) -> None:
        super().__init__()
        self.layers, self.convolution = layers, LGConv(normalize=False, aggr="mean")

    def reset_parameters(self) -> None:
        """There are none."""

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        total = torch.zeros_like(x)
        for _ in range(self.layers):
            x = self.convolution(x, edge_index)
            total = total + x
        return total / self.layers


GNNS: dict[str, Callable[[int, int, int], torch.nn.Module]] = {
    "graphsage": lambda channels, layers, _: GraphSAGE(channels, channels, layers),
    "gat": lambda channels, layers, _: GAT(channels, channels, layers),
    "rgcn": RGCN,
    "lightgcn": lambda _, layers, __: LightPropagation(layers),
}
"""Each takes the size of a node's features, the number of layers and the number of edge types."""
