"""What the facts say of each item, by the names of their relations and values."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from hsrec_geo.data import Records
from hsrec_geo.errors import InputError, unknown
from hsrec_geo.io.cells import to_ids
from hsrec_geo.ranking.rules import Rules
from hsrec_geo.serving.lists import as_ids, warn_skipped


class Attributes:
    """The values that each relation gives to items. Each is indexed when it is first asked for."""

    def __init__(self, corpus: Records) -> None:
        self.corpus = corpus
        self._pairs: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    @cached_property
    def no_rules(self) -> Rules:
        """Those of a request that gives none."""
        available = self.corpus.available
        return Rules(len(available), None if available.all() else available)

    def pairs(self, relation: str) -> tuple[np.ndarray, np.ndarray]:
        """The item and the other node of each fact of a relation, sorted by item."""
        if relation not in self._pairs:
            facts, size = self.corpus.facts, len(self.corpus.items)
            own = facts[facts.relation == self._number(relation)]
            backward = own.head >= size  # As in "Ann Lee, directed, Alien".
            item, node = np.where(backward, [own.tail, own.head], [own.head, own.tail])
            order = item.argsort(kind="stable")[: np.count_nonzero(item < size)]
            self._pairs[relation] = item[order], node[order]
        return self._pairs[relation]

    def having(self, relation: str, values: Any) -> np.ndarray:
        """``[I]``, marks the items with any of these values. A warning names unknown ones."""
        item, node = self.pairs(relation)
        values = as_ids(values)
        # A value from an item table is the entity "brand:Acme". One from triples is as written.
        nodes = self._nodes(values), self._nodes(f"{relation}:{value}" for value in values)
        matching = np.isin(node, nodes)
        known = np.isin(nodes, node[matching]).any((0, 1))
        warn_skipped(to_ids(values).filter(~known), f'values of "{relation}"')
        marks = np.zeros(len(self.corpus.items), bool)
        marks[item[matching]] = True
        return marks

    def _nodes(self, ids: Iterable[str]) -> np.ndarray:
        """``[2, N]``, the item and the entity with each id, or -1."""
        ids = list(ids)
        return np.stack([self.corpus.node_numbers(kind, ids) for kind in ("item", "entity")])

    def _number(self, relation: str) -> int:
        names = list(self.corpus.relations.values())
        if not names:
            raise InputError(
                f"no item has a {relation!r}, as this model has no facts: train it with items="
            )
        if relation not in names:
            raise unknown("attribute", str(relation), names)
        return names.index(relation)
