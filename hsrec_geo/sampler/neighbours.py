"""Bounded neighbourhoods, for message passing."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from hsrec_geo.nn.growth import Growth
from hsrec_geo.nn.shapes import locate
from hsrec_geo.sampler.facts import FactGraph, inverse


@dataclass(frozen=True)
class Neighbourhood:
    """A subgraph whose edges point towards the nodes that it was drawn for.

    Attributes:
        nodes: ``[N]``, as numbered in `FactGraph`. Those asked for come first.
        edge_index: ``[2, E]``, places in `nodes`, from source to target.
        relation: ``[E]``, the relation id that leads from the source to the target.
    """

    nodes: Tensor
    edge_index: Tensor
    relation: Tensor


class NeighbourSampler(torch.nn.Module):
    """Gives each node at most `fanout` of its neighbours, hop by hop.

    They are taken at even strides through the node's row of the CSR, so each is equally likely and
    a hub costs no more than any other node. In training mode the strides start at random. In
    evaluation mode the neighbours are those stored in the module.

    Args:
        facts: The graph to sample from.
        hops: As many as the GNN has layers.
        fanout: Most neighbours of a node.

    Shapes:
        - input: distinct nodes ``[S]``
        - output: a `Neighbourhood`
    """

    node: Tensor
    relation: Tensor

    def __init__(self, facts: FactGraph, hops: int = 2, fanout: int = 8) -> None:
        super().__init__()
        self.facts, self.hops, self.fanout = facts, hops, fanout
        node, relation = self._draw(torch.arange(facts.num_nodes, device=facts.col.device), 0.5)
        self.register_buffer("node", node)
        self.register_buffer("relation", relation)

    def forward(self, nodes: Tensor) -> Neighbourhood:
        frontier, edges = nodes, []
        for _ in range(self.hops):
            if self.training:
                start = torch.rand(len(frontier), 1, dtype=torch.float64, device=nodes.device)
                source, relation = self._draw(frontier, start)
            else:
                source, relation = self.node[frontier], self.relation[frontier]
            row, column = (source >= 0).nonzero(as_tuple=True)
            source = source[row, column]
            edges.append(torch.stack([source, frontier[row], relation[row, column]]))
            frontier = source[locate(source, nodes, self.facts.num_nodes) < 0].unique()
            nodes = torch.cat([nodes, frontier])
        found = torch.cat(edges, dim=1)
        return Neighbourhood(nodes, locate(found[:2], nodes, self.facts.num_nodes), found[2])

    def grow(self, old: Self, growth: Growth) -> None:
        """Without training, the old nodes keep their neighbours."""
        if growth.frozen:
            entities = torch.arange(old.facts.num_items, len(old.node), device=old.node.device)
            kept = torch.cat([growth.kept, entities])
            self.node[growth.node[kept]] = growth.renumber(old.node[kept])
            self.relation[growth.node[kept]] = old.relation[kept]

    def _draw(self, nodes: Tensor, start: Tensor | float) -> tuple[Tensor, Tensor]:
        """Neighbours ``[N, F]``, padded with -1, and the relations from them."""
        first = self.facts.rowptr[nodes].unsqueeze(1)
        degree = self.facts.rowptr[nodes + 1].unsqueeze(1) - first
        slot = torch.arange(self.fanout, device=nodes.device)
        stride = degree.clamp(min=self.fanout).double() / self.fanout
        real = slot < degree
        edge = (first + ((slot + start) * stride).long())[real]
        node, relation = torch.full((2, *real.shape), -1, device=nodes.device).unbind()
        return (
            node.masked_scatter(real, self.facts.col[edge]),
            relation.masked_scatter(real, inverse(self.facts.relation[edge])),
        )
