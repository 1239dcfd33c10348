"""The one numbering of items and entities together, by which every model's rows go."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

import numpy as np

if TYPE_CHECKING:
    from torch import Tensor
    from torch_geometric.data import HeteroData

EdgeType = tuple[str, str, str]
Numbers = TypeVar("Numbers", int, np.ndarray, "Tensor")


@dataclass(frozen=True)
class Numbering:
    """Items keep their numbers as *nodes*, and entities follow them.

    Attributes:
        sizes: The number of nodes of the types ``user``, ``item`` and ``entity``.
        fact_types: The edge types that state facts, in the graph's order.
    """

    sizes: dict[str, int]
    fact_types: list[EdgeType]

    @property
    def num_nodes(self) -> int:
        """Items and entities together."""
        return self.sizes["item"] + self.sizes["entity"]

    def nodes(self, node_type: str, index: Numbers) -> Numbers:
        """The nodes that have these numbers within their type."""
        return index + self.sizes["item"] * (node_type == "entity")

    def index(self, nodes: Numbers) -> Numbers:
        """The inverse of `nodes`."""
        return nodes - self.sizes["item"] * self.is_entity(nodes)

    def is_entity(self, nodes: Numbers) -> Numbers:
        """Marks the nodes that are no items."""
        return nodes >= self.sizes["item"]

    def ends(self, graph: "HeteroData", fact_type: EdgeType) -> "tuple[Tensor, Tensor]":
        """The head and the tail node of each edge of one type."""
        head, tail = graph[fact_type].edge_index.long()
        return self.nodes(fact_type[0], head), self.nodes(fact_type[2], tail)
