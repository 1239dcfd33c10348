"""Joining the interest read from the sequence with the one read from the graph."""

import torch
from torch import Tensor
from torch_geometric.nn.resolver import activation_resolver


class ConcatFusion(torch.nn.Module):
    r"""The paper's fusion (HSRec, equation 16).

    .. math:: \mathbf{o} = \phi(\mathbf{W} [\mathbf{s} \,\|\, \mathbf{g}] + \mathbf{b})

    :math:`\mathbf{W}` starts as :math:`[\mathbf{I} \,\|\, \mathbf{0}]`, so that training sets out
    from the sequence model.

    Args:
        channels: Size of the sequence interest and of the output.
        graph_channels: Size of the graph interest.
        activation: The name of :math:`\phi`, as PyG resolves it.

    Shapes:
        - input: sequence interest ``[*, C]`` and graph interest ``[*, G]``
        - output: ``[*, C]``
    """

    def __init__(self, channels: int, graph_channels: int, activation: str = "identity") -> None:
        super().__init__()
        self.linear = torch.nn.Linear(channels + graph_channels, channels)
        linear = activation == "identity"
        self.activation = torch.nn.Identity() if linear else activation_resolver(activation)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        torch.nn.init.eye_(self.linear.weight)
        torch.nn.init.zeros_(self.linear.bias)

    def forward(self, sequence: Tensor, graph: Tensor) -> Tensor:
        return self.activation(self.linear(torch.cat([sequence, graph], dim=-1)))


class ResidualFusion(torch.nn.Module):
    r"""Adds the graph interest to the sequence interest, starting from nothing.

    .. math:: \mathbf{o} = \mathbf{s} + \mathbf{W} \mathbf{g}

    Args:
        channels: Size of the sequence interest and of the output.
        graph_channels: Size of the graph interest.

    Shapes:
        - input: sequence interest ``[*, C]`` and graph interest ``[*, G]``
        - output: ``[*, C]``
    """

    def __init__(self, channels: int, graph_channels: int) -> None:
        super().__init__()
        self.linear = torch.nn.Linear(graph_channels, channels, bias=False)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        torch.nn.init.zeros_(self.linear.weight)

    def forward(self, sequence: Tensor, graph: Tensor) -> Tensor:
        return sequence + self.linear(graph)
