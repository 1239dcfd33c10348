"""Turns a model's numbers into the user's own ids and names."""

from functools import cache

from hsrec_geo.data import INTERACT, Corpus
from hsrec_geo.explain.path import Node, Relation
from hsrec_geo.models.term import Walk
from hsrec_geo.sampler import FactGraph

CHOSE = Relation(INTERACT[1])


class Names:
    """Names each node and relation of one report only once.

    Attributes:
        items: The number of each item that has been named.
    """

    def __init__(self, corpus: Corpus, user: Node, facts: FactGraph) -> None:
        self.corpus, self.user, self.facts = corpus, user, facts
        self.node, self.relation = cache(self._node), cache(self._relation)
        self.items: dict[Node, int] = {}

    def path(self, walk: Walk) -> tuple[tuple[Node, ...], tuple[Relation, ...]]:
        """The nodes and relations of a walk, with the user's step in front."""
        nodes, relations = walk
        return (self.user, *map(self.node, nodes)), (CHOSE, *map(self.relation, relations))

    def _node(self, number: int) -> Node:
        corpus = self.corpus
        kind, index = self.facts.describe_node(number)
        if kind == "item":
            node = Node("item", str(corpus.items.ids(index)), corpus.titles[index])
            self.items[node] = number
            return node
        return Node("entity", str(corpus.entities.ids(index)), corpus.label(kind, index))

    def _relation(self, number: int) -> Relation:
        name, forward = self.facts.describe_relation(number)
        return Relation(self.corpus.relations[name], forward)
