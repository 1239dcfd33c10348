"""The names of a path's hops: from those in a graph to relation ids, and back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hsrec_geo.data import INTERACT
from hsrec_geo.data.numbering import EdgeType
from hsrec_geo.errors import InputError
from hsrec_geo.sampler.facts import INTERACTS, FactGraph, inverse, relation_ids

Hop = str | EdgeType
"""An edge type, or just its name. As in `ToUndirected`, ``rev_`` before the name goes backward."""

Route = tuple[int, ...]
"""The relation ids of a metapath, after the hop that leaves the user."""


@dataclass(frozen=True)
class Path:
    """A path in a graph's own terms.

    Attributes:
        nodes: The type of each node, and its number within that type.
        relations: The name of each hop. Together they are the path's metapath.
    """

    nodes: tuple[tuple[str, int], ...]
    relations: tuple[str, ...]

    def __str__(self) -> str:
        first, *others = (f"{kind} {number}" for kind, number in self.nodes)
        hops = zip(self.relations, others, strict=True)
        return first + "".join(f" -{relation}-> {node}" for relation, node in hops)


class Hops:
    """Every hop that a path can take. Other users and their events are numbered after the facts.

    Args:
        facts: The graph whose names these are.
    """

    def __init__(self, facts: FactGraph) -> None:
        self.facts = facts
        self.types: dict[int, EdgeType] = {INTERACTS: INTERACT}
        for (source, name, target), number in relation_ids([*facts.edge_types, INTERACT]).items():
            self.types[number] = source, name, target
            self.types[inverse(number)] = target, f"rev_{name}", source

    def both_ways(self, relations: Iterable[Hop]) -> list[int]:
        """The ids of some relations, and of their inverses."""
        if isinstance(relations, str):
            raise InputError(f"relations must be a list, such as [{relations!r}]")
        pairs = {number // 2 for hop in relations for number in self._named(hop)}
        return [number for number in self.types if number // 2 in pairs]

    def routes(self, metapaths: Iterable[Sequence[Hop]], max_hops: int) -> list[Route]:
        """The distinct readings of some metapaths. One has several if edge types share a name."""
        routes = [route for metapath in metapaths for route in self._readings(metapath)]
        if not routes:
            raise InputError("metapaths is empty: pass None to allow every path")
        if (longest := 1 + max(map(len, routes))) > max_hops:
            raise InputError(f"a metapath has {longest} hops, but max_hops is {max_hops}")
        return list(dict.fromkeys(routes))

    def read(self, nodes: list[int], relations: list[int]) -> Path:
        """Names one row of a `PathBatch`, given without its padding."""
        size = self.facts.num_nodes
        onward = (
            self.facts.describe_node(n) if n < size else ("user", n - size) for n in nodes[1:]
        )
        return Path((("user", nodes[0]), *onward), tuple(self.types[n][1] for n in relations))

    def _readings(self, metapath: Sequence[Hop]) -> list[Route]:
        if isinstance(metapath, str) or len(metapath) < 2 or not self._is(metapath[0], INTERACTS):
            raise InputError(
                f"{metapath!r} is no metapath: list its hops from the user to the item,"
                " such as ['interact', 'director', 'rev_director']"
            )
        routes: list[Route] = [(INTERACTS,)]
        for hop in metapath[1:]:
            named = self._named(hop)
            routes = [(*r, n) for r in routes for n in named if self.types[n][0] == self._end(r)]
            if not routes:
                raise InputError(
                    f"in {metapath!r}, {hop!r} does not start where the hop before it ends."
                    " To follow an edge backward, put 'rev_' before its name"
                )
        if not (routes := [route[1:] for route in routes if self._end(route) == "item"]):
            raise InputError(f"the metapath {metapath!r} must end at an item")
        return routes

    def _named(self, hop: Hop) -> list[int]:
        if found := [n for n in self.types if n != INTERACTS and self._is(hop, n)]:
            return found
        known = ", ".join(map(str, [INTERACT, *self.facts.edge_types]))
        raise InputError(f"the graph has no relation {hop!r}. It has {known}, and their rev_")

    def _is(self, hop: Hop, number: int) -> bool:
        kind = self.types[number]
        return hop == kind[1] if isinstance(hop, str) else tuple(hop) == kind

    def _end(self, route: Route) -> str:
        return self.types[route[-1]][2]
