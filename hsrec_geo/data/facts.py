"""The knowledge graph as one list of numbered facts, and as edges of a ``HeteroData``."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from hsrec_geo import limits
from hsrec_geo.data.events import INTERACT
from hsrec_geo.data.numbering import EdgeType, Numbering

if TYPE_CHECKING:
    from torch_geometric.data import HeteroData


@dataclass(frozen=True)
class Facts:
    """Facts of any edge types, between the nodes of a `Numbering`.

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
    def of(
        cls, graph: "HeteroData", numbering: Numbering, relations: Iterable[str] = ()
    ) -> "Facts":
        """A fact for each edge, in order. Without ``relations``, each edge type is a relation."""
        number, parts = {name: position for position, name in enumerate(relations)}, []
        for position, key in enumerate(numbering.fact_types):
            head, tail = (end.cpu().numpy() for end in numbering.ends(graph, key))
            parts.append(
                cls(head, np.full_like(head, number[key[1]] if number else position), tail)
            )
        return cls.join(parts)

    def degrees(self, numbering: Numbering) -> list[np.ndarray]:
        """Counts the facts of each item and of each entity."""
        nodes = np.concatenate([self.head, self.tail])
        return np.split(
            np.bincount(nodes, minlength=numbering.num_nodes), [numbering.sizes["item"]]
        )

    def distinct(self) -> "Facts":
        """Sorts the facts by relation, head and tail, and drops repeats and self-loops."""
        facts, parts = self[self.head != self.tail], []
        # Both ends in one number sort many times as fast as two keys.
        pairs = facts.head << 32 | facts.tail
        for relation, rows in _grouped(facts.relation):
            own = np.sort(pairs[rows])
            own = own[np.diff(own, prepend=-1) != 0]
            parts.append(Facts(own >> 32, np.full_like(own, relation), own & 0xFFFFFFFF))
        return Facts.join(parts)

    def renumber(self, nodes: np.ndarray) -> "Facts":
        """Replaces each node by the one given for it."""
        return Facts(nodes[self.head], self.relation, nodes[self.tail])

    def flip_entities(self, num_items: int) -> "Facts":
        """Converts to the stored form, where entity ``e`` is ``~e``, or back from it."""
        head, tail = (
            np.where((end < 0) | (end >= num_items), num_items + ~end, end)
            for end in (self.head, self.tail)
        )
        return Facts(head, self.relation, tail)

    def edges(self, numbering: Numbering, relations: Iterable[str]) -> dict[EdgeType, np.ndarray]:
        """Returns the ``edge_index`` of each edge type that has distinct facts."""
        facts, names, edges = self.distinct(), list(relations), {}
        ends = np.stack([facts.head, facts.tail])
        from_entity, to_entity = numbering.is_entity(ends)
        for kind, rows in _grouped(4 * facts.relation + 2 * from_entity + to_entity):
            source, destination = ("entity" if kind & bit else "item" for bit in (2, 1))
            index = numbering.index(ends.take(rows, axis=1))
            edges[source, names[kind // 4], destination] = index
        return edges


def fact_types(graph: "HeteroData") -> list[EdgeType]:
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


def _grouped(keys: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Yields each key in ascending order, with its places. Short keys are sorted by radix."""
    sizes = np.bincount(keys)
    order = keys.astype(np.min_scalar_type(len(sizes))).argsort(kind="stable")
    groups = enumerate(np.split(order, sizes.cumsum()))
    return ((key, rows) for key, rows in groups if len(rows))
