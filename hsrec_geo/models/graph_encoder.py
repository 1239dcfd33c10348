"""Running any PyG module on a sample of the facts."""

import inspect
from collections.abc import Callable

import torch
from torch import Tensor
from torch_geometric.nn import HeteroConv
from torch_geometric.nn.inits import reset

from hsrec_geo.data import INTERACT
from hsrec_geo.errors import InputError
from hsrec_geo.nn.table import lookup
from hsrec_geo.sampler import FactGraph, Neighbourhood, NeighbourSampler

_REV_INTERACT = ("item", "rev_interact", "user")


class GraphEncoder(torch.nn.Module):
    """What a GNN says of some items, from a sampled neighbourhood. No event is ever an edge.

    How the GNN is called follows from the names of its arguments:

    - ``(x, edge_index)``, with every fact in both directions.
    - ``(x, edge_index, edge_type)``. The `t`-th fact type is ``2 * t``, and its inverse the next.
    - ``(x_dict, edge_index_dict)``, a `HeteroConv`, or made by `to_hetero`. The types are those
      that `ToUndirected` gives the graph; the users and their edges are there, but empty.

    Args:
        gnn: Maps node features of size `channels` and edges to such features.
        facts: The graph.
        channels: Size of a node's features.
        hops: How far the neighbourhood reaches.
        fanout: Most neighbours of a node.
    """

    def __init__(
        self, gnn: torch.nn.Module, facts: FactGraph, channels: int, hops: int, fanout: int
    ) -> None:
        super().__init__()
        self.gnn, self.sampler = gnn, NeighbourSampler(facts, hops, fanout)
        self.weight = torch.nn.Parameter(torch.ones(channels))
        names = list(inspect.signature(gnn.forward).parameters)
        self.typed = isinstance(gnn, torch.fx.GraphModule | HeteroConv) or "x_dict" in names
        self.relational = "edge_type" in names
        self._try_out()

    def reset_parameters(self) -> None:
        reset(self.gnn)
        torch.nn.init.ones_(self.weight)

    def forward(self, items: Tensor, features: Callable[[Tensor], Tensor]) -> Tensor:
        """``[N, C]`` for distinct `items`, given a function from nodes to their features.

        Evaluation encodes all items, so that no vector depends on which others are asked for.
        """
        size, device = self.sampler.facts.num_items, items.device
        graph = self.sampler(items if self.training else torch.arange(size, device=device))
        # PyG initialises its layers for features of about unit size.
        scale = len(self.weight) ** 0.5
        x = self._encode(features(graph.nodes) * scale, graph)
        return (x[: len(items)] if self.training else lookup(x, items)) * self.weight / scale

    def _encode(self, x: Tensor, graph: Neighbourhood) -> Tensor:
        """Its first rows are those of the items that the neighbourhood was drawn for."""
        if self.typed:
            return self._encode_by_type(x, graph)
        edge_type = {"edge_type": graph.relation - 2} if self.relational else {}
        return self.gnn(x, graph.edge_index, **edge_type)

    def _encode_by_type(self, x: Tensor, graph: Neighbourhood) -> Tensor:
        facts = self.sampler.facts
        is_item = graph.nodes < facts.num_items
        place = torch.where(is_item, is_item.cumsum(0), (~is_item).cumsum(0)) - 1
        index = place[graph.edge_index]
        edges = {INTERACT: index[:, :0], _REV_INTERACT: index[:, :0]}
        for number, (source, name, target) in enumerate(facts.edge_types, start=1):
            ahead, back = graph.relation == 2 * number, graph.relation == 2 * number + 1
            if source == target:
                edges[source, name, target] = index[:, ahead | back]
            else:
                edges[source, name, target] = index[:, ahead]
                edges[target, f"rev_{name}", source] = index[:, back]
        output = self.gnn({"user": x[:0], "item": x[is_item], "entity": x[~is_item]}, edges)
        return output["item"]

    @torch.no_grad()
    def _try_out(self) -> None:
        """Fails early and clearly, and gives lazy layers their sizes."""
        if any(getattr(layer, "cached", False) is True for layer in self.gnn.modules()):
            raise InputError("the encoder gets other edges at every step: leave out cached=True")
        channels, facts = len(self.eval().weight), self.sampler.facts
        graph = self.sampler(torch.arange(min(8, facts.num_items)))
        if self.relational:
            every = torch.arange(2, facts.num_relations)
            graph = Neighbourhood(graph.nodes, every.new_zeros(2, len(every)), every)
        try:
            found = self._encode(torch.zeros(len(graph.nodes), channels), graph).size(1)
        except Exception as error:
            raise InputError(
                f"the encoder fails on node features of size dim={channels} and {self._edges()}"
                f" ({type(error).__name__}: {error})"
            ) from error
        if found != channels:
            raise InputError(f"the encoder gives features of size {found}, but dim is {channels}")
        self.train()

    def _edges(self) -> str:
        """What the GNN must be built for."""
        if not (self.typed or self.relational):
            return "their edge_index"
        count = self.sampler.facts.num_relations - 2
        wanted = "ToUndirected()(data.graph).metadata()" if self.typed else f"num_relations={count}"
        return (
            f"the facts' edges. Build it with {wanted}; a trained one takes only the relations"
            " that it was built for"
        )
