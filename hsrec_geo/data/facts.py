"""The knowledge graph as one list of numbered facts, and as edges of a ``HeteroData``."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hsrec_geo import limits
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
        return Facts.join([self, other])

    def __getitem__(self, index: np.ndarray) -> "Facts":
        return Facts(self.head[index], self.relation[index], self.tail[index])

    @classmethod
    def join(cls, parts: Iterable["Facts"]) -> "Facts":
        """Returns the facts of all parts, in order."""
        columns = [[np.empty(0, np.int64)] * 3, *(vars(part).values() for part in parts)]
        return cls(*map(np.concatenate, zip(*columns, strict=True)))

    @classmethod
    def of_edges(cls, source: str, relation: int, destination: str, index: np.ndarray) -> "Facts":
        """Returns the facts of one edge type, from its node numbers ``[2, E]``."""
        head, tail = index
        relations = np.full_like(head, relation)
        return cls(to_nodes(head, source), relations, to_nodes(tail, destination))

    @classmethod
    def of(cls, graph: HeteroData, relations: Iterable[str]) -> "Facts":
        """Collects a graph's facts. ``relations`` are the names of its edge types, in order."""
        number = {name: position for position, name in enumerate(relations)}
        return cls.join(
            cls.of_edges(key[0], number[key[1]], key[2], graph[key].edge_index.numpy())
            for key in fact_types(graph)
        )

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
        return Facts.join(Facts.of_edges(*edges) for edges in self._by_type())

    def edges(self, relations: Iterable[str]) -> dict[EdgeType, Tensor]:
        """Returns the ``edge_index`` of each edge type that has distinct facts."""
        names = list(relations)
        return {
            (source, names[relation], destination): torch.from_numpy(index)
            for source, relation, destination, index in self._by_type()
        }

    def _by_type(self) -> Iterator[tuple[str, int, str, np.ndarray]]:
        """Yields what :meth:`of_edges` takes, sorted and without repeats or self-loops."""
        facts = self[self.head != self.tail]
        types = 4 * facts.relation + 2 * (facts.head < 0) + (facts.tail < 0)
        # Both ends in one number sort many times as fast as two keys, and short keys by radix.
        pairs = np.maximum(facts.head, ~facts.head) << 32 | np.maximum(facts.tail, ~facts.tail)
        sizes = np.bincount(types)
        order = types.astype(np.min_scalar_type(len(sizes))).argsort(kind="stable")
        ends = sizes.cumsum()
        for kind in np.flatnonzero(sizes).tolist():
            own = np.sort(pairs[order[ends[kind] - sizes[kind] : ends[kind]]])
            own = own[np.diff(own, prepend=-1) != 0]
            source, destination = ("entity" if kind & bit else "item" for bit in (2, 1))
            yield source, kind // 4, destination, np.stack([own >> 32, own & 0xFFFFFFFF])


def fact_types(graph: HeteroData) -> list[EdgeType]:
    """Returns the edge types that hold facts, in the graph's order."""
    return [edge_type for edge_type in graph.edge_types if edge_type != INTERACT]


def name_relations(relations: dict[str, str], names: Iterable[str]) -> dict[str, str]:
    """Appends the new ones among the user's relation names, each under a name that PyG accepts."""
    relations = dict(relations)
    new = sorted(set(names) - set(relations.values()))
    limits.RELATIONS.check(len(relations) + len(new), "the graph")
    for name in new:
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
