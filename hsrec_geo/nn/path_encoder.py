"""HSRec's entity-level attention."""

import torch
from torch import Tensor
from torch_geometric.nn.inits import reset

from hsrec_geo.nn.attention import CausalAttention
from hsrec_geo.nn.table import Table


class PathEncoder(torch.nn.Module):
    r"""Turns each path into one vector (HSRec, equations 11 and 12).

    Token :math:`l` of a path is its node and the relation that leaves it,
    :math:`[\mathbf{e}_l \,\|\, \mathbf{r}_l]`. The path's vector is what self-attention gives at
    its last token, which sees them all.

    Args:
        node_channels: Size of a node's features.
        relation_channels: Size of a relation's embedding.
        num_relations: Number of relation ids, counting the one that ends a path.
        max_nodes: Number of nodes in the longest path.
        layers: Number of attention blocks. With 0, a path is the mean of its tokens.
        dropout: Dropout in the attention blocks.

    Shapes:
        - input: node features ``[P, L, N]`` and relations ``[P, L]``, both padded on the right,
          and the number of nodes in each path ``[P]``
        - output: ``[P, N + R]``
    """

    def __init__(
        self,
        node_channels: int,
        relation_channels: int,
        num_relations: int,
        max_nodes: int,
        layers: int = 1,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        channels = node_channels + relation_channels
        self.relations = Table(num_relations, relation_channels, std=0.1)
        self.attention = (
            CausalAttention(channels, layers, 1, dropout, max_nodes) if layers else None
        )

    def reset_parameters(self) -> None:
        for child in self.children():
            reset(child)

    def forward(self, nodes: Tensor, relations: Tensor, lengths: Tensor) -> Tensor:
        tokens = torch.cat([nodes, self.relations(relations)], dim=-1)
        if self.attention is not None:
            return self.attention(tokens, lengths - 1).squeeze(1)
        real = torch.arange(tokens.size(1), device=tokens.device) < lengths.unsqueeze(1)
        return (tokens * real.unsqueeze(-1)).sum(1) / lengths.unsqueeze(1)
