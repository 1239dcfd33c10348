"""The facts of a `HeteroData` as one adjacency structure."""

from copy import deepcopy
from typing import Self, TypeVar

import torch
from torch import Tensor
from torch_geometric.data import HeteroData
from torch_geometric.utils import cumsum

from hsrec_geo.data.graphs import numbering_of
from hsrec_geo.data.numbering import EdgeType
from hsrec_geo.nn.growth import Growth

NO_RELATION = 0
"""The relation id that ends a path and pads it."""

INTERACTS = 1
"""The relation id of the hop from a user to an item."""

Ids = TypeVar("Ids", Tensor, int)


def inverse(relation: Ids) -> Ids:
    """The ids of facts read the other way round."""
    return relation ^ 1


def relation_ids(edge_types: list[EdgeType]) -> dict[EdgeType, int]:
    """The id of each edge type, read from head to tail."""
    return {edge_type: 2 + 2 * number for number, edge_type in enumerate(edge_types)}


class FactGraph(torch.nn.Module):
    """Every fact, in both directions, in compressed sparse rows. It holds no events.

    Items keep their numbers and entities follow them. The `t`-th fact type has the relation id
    ``2 + 2 * t``, and its inverse the next. It is a module so that it follows a model from device
    to device; it adds nothing to a state dict.

    Args:
        graph: A graph with `item` and `entity` nodes. Edges that touch users are ignored, and so
            are the ``rev_`` edges of ``ToUndirected``.
    """

    rowptr: Tensor
    col: Tensor
    relation: Tensor

    def __init__(self, graph: HeteroData) -> None:
        super().__init__()
        self.numbering = numbering = numbering_of(graph)
        self.num_items, self.num_entities = numbering.sizes["item"], numbering.sizes["entity"]
        self.num_nodes, self.edge_types = numbering.num_nodes, numbering.fact_types

        device = graph.edge_stores[0].edge_index.device if graph.edge_stores else None
        triples = [torch.empty(3, 0, dtype=torch.int64, device=device)]
        for edge_type, number in relation_ids(self.edge_types).items():
            head, tail = numbering.ends(graph, edge_type)
            relation = torch.full_like(head, number)
            triples.append(torch.stack([head, relation, tail]))
            triples.append(torch.stack([tail, inverse(relation), head]))
        head, relation, tail = torch.cat(triples, dim=1)

        order = head.argsort(stable=True)
        rowptr = cumsum(head.bincount(minlength=self.num_nodes))
        self.register_buffer("rowptr", rowptr, persistent=False)
        self.register_buffer("col", tail[order], persistent=False)
        self.register_buffer("relation", relation[order], persistent=False)

    @property
    def num_relations(self) -> int:
        """The number of relation ids."""
        return 2 + 2 * len(self.edge_types)

    @property
    def bipartite(self) -> bool:
        """Whether every fact joins an item with an entity."""
        return all(source != target for source, _, target in self.edge_types)

    def describe_node(self, node: int) -> tuple[str, int]:
        """A node's type, and its number within that type."""
        return "entity" if self.numbering.is_entity(node) else "item", self.numbering.index(node)

    def describe_relation(self, relation: int) -> tuple[str, bool]:
        """A fact's name in the graph, and whether it is read from head to tail."""
        return self.edge_types[relation // 2 - 1][1], relation % 2 == 0

    def only(self, relations: list[int]) -> Self:
        """A copy with the edges of these relation ids alone. Everything keeps its number."""
        kept = torch.isin(self.relation, self.relation.new_tensor(relations))
        facts = deepcopy(self)
        facts.rowptr = cumsum(kept.long())[self.rowptr]
        facts.col, facts.relation = self.col[kept], self.relation[kept]
        return facts

    def renumber(self, node: Tensor, grown: "FactGraph") -> Tensor:
        """The numbers that these nodes have once the graph has `grown` by new items."""
        moved = grown.numbering.nodes("entity", self.numbering.index(node))
        return torch.where(self.numbering.is_entity(node), moved, node)

    def growth(self, grown: "FactGraph", frozen: bool) -> Growth:
        """How this graph became `grown`."""
        node = self.renumber(torch.arange(self.num_nodes, device=self.col.device), grown)
        head, later = (torch.repeat_interleave(graph.rowptr.diff()) for graph in (self, grown))
        gone = ~torch.isin(node[head] << 32 | node[self.col], later << 32 | grown.col)
        # An entity that has become a new item took its facts with it, and none was lost.
        moved = later[(grown.col >= self.num_items) & (grown.col < grown.num_items)]
        items = node[: self.num_items]
        return Growth(
            frozen, node, items[~torch.isin(items, head[gone]) | torch.isin(items, moved)]
        )
