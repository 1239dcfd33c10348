"""The knowledge graph as one list of numbered facts, and as edges of a ``HeteroData``."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hsrec_geo.data.interactions import INTERACT

EdgeType = tuple[str, str, str]


@dataclass(frozen=True)
class Facts:
    """Facts in one id space: item ``i`` is node ``i``, and entity ``e`` is node ``~e``, below zero.

    Attributes:
        head: Nodes, ``[F]``.
        relation: Positions in the corpus's ``relations``, ``[F]``.
        tail: Nodes, ``[F]``.
    """

    head: np.ndarray
    relation: np.ndarray
    tail: np.ndarray

    def __len__(self) -> int:
        return len(self.head)

    def __add__(self, other: "Facts") -> "Facts":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Facts(*map(np.concatenate, pairs))

    def __getitem__(self, index: np.ndarray) -> "Facts":
        return Facts(self.head[index], self.relation[index], self.tail[index])

    @classmethod
    def of(cls, graph: HeteroData, relations: Iterable[str]) -> "Facts":
        """Collects a graph's facts. ``relations`` are the names of its edge types, in order."""
        number = {name: position for position, name in enumerate(relations)}
        blocks = [np.empty((3, 0), np.int64)]
        for source, name, destination in fact_types(graph):
            head, tail = graph[source, name, destination].edge_index.numpy()
            relation = np.full_like(head, number[name])
            blocks.append(np.stack([to_nodes(head, source), relation, to_nodes(tail, destination)]))
        return cls(*np.concatenate(blocks, axis=1))

    def degrees(self, num_items: int, num_entities: int) -> tuple[np.ndarray, np.ndarray]:
        """Counts the facts of each item and of each entity."""
        nodes = np.concatenate([self.head, self.tail])
        items = np.bincount(nodes[nodes >= 0], minlength=num_items)
        return items, np.bincount(~nodes[nodes < 0], minlength=num_entities)

    def renumber(self, item_nodes: np.ndarray, entity_nodes: np.ndarray) -> "Facts":
        """Replaces each item and each entity by the node given for it."""
        nodes = np.concatenate([item_nodes, entity_nodes[::-1]])
        return Facts(nodes[self.head], self.relation, nodes[self.tail])

    def distinct(self) -> "Facts":
        """Sorts the facts by edge type, head and tail, and drops repeats and self-loops."""
        head, tail = np.maximum(self.head, ~self.head), np.maximum(self.tail, ~self.tail)
        facts = self[np.lexsort((tail, head, self._edge_type()))]
        keep = facts.head != facts.tail
        keep[1:] &= np.diff([facts.head, facts.relation, facts.tail]).any(axis=0)
        return facts[keep]

    def edges(self, relations: Iterable[str]) -> dict[EdgeType, Tensor]:
        """Returns the ``edge_index`` of each edge type that has facts."""
        facts, names, edges = self.distinct(), list(relations), {}
        starts = np.unique(facts._edge_type(), return_index=True)[1]
        for start, end in zip(starts, [*starts[1:], len(facts)], strict=False):
            head, tail = facts.head[start:end], facts.tail[start:end]
            source, destination = ("item" if nodes[0] >= 0 else "entity" for nodes in (head, tail))
            edge_index = np.stack([to_nodes(head, source), to_nodes(tail, destination)])
            edges[source, names[facts.relation[start]], destination] = torch.from_numpy(edge_index)
        return edges

    def _edge_type(self) -> np.ndarray:
        return 4 * self.relation + 2 * (self.head < 0) + (self.tail < 0)


def fact_types(graph: HeteroData) -> list[EdgeType]:
    """Returns the edge types that hold facts, in the graph's order."""
    return [edge_type for edge_type in graph.edge_types if edge_type != INTERACT]


def name_relations(relations: dict[str, str], names: Iterable[str]) -> dict[str, str]:
    """Appends the new ones among the user's relation names, each under a name that PyG accepts."""
    relations = dict(relations)
    for name in sorted(set(names) - set(relations.values())):
        stem = re.sub(r"[\W_]+", "_", name).strip("_") or "relation"
        safe, count = stem, 1
        while safe in relations or safe == INTERACT[1]:
            count += 1
            safe = f"{stem}_{count}"
        relations[safe] = name
    return relations


def to_nodes(numbers: np.ndarray, node_type: str) -> np.ndarray:
    """Turns numbers within a node type into nodes, or back."""
    return ~numbers if node_type == "entity" else numbers
