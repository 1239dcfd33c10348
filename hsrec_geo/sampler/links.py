"""Each item's neighbour list, its *links*: the few nodes that describe it best."""

import math
from typing import Self

import torch
from torch import Tensor
from torch_geometric.utils import cumsum, lexsort

from hsrec_geo.nn.bag import place_in_run
from hsrec_geo.nn.growth import Growth
from hsrec_geo.nn.table import lookup
from hsrec_geo.sampler.facts import NO_RELATION, FactGraph


class ItemLinks(torch.nn.Module):
    """For every item: itself, then the neighbours within two hops that have the highest IDF.

    Direct neighbours come before those behind another entity, and nodes that no second item
    reaches come last. The lists are bounded, so nothing built on them pays for a hub.

    Args:
        facts: The graph to read.
        size: Length of a list.

    Attributes:
        node: ``[I, K]``, padded with -1.
        relation: ``[I, K]``, the relation that leaves the item; `NO_RELATION` for itself.
        via: ``[I, K]``, the entity between the item and the node, or -1.
        onward: ``[I, K]``, the relation from that entity to the node.
        rarity: ``[V]``, the IDF: from 1 for a node that few items reach to 0 for one that all do.
            It is also 0 for a node that only one item reaches, since that joins nothing.
    """

    node: Tensor
    relation: Tensor
    via: Tensor
    onward: Tensor
    rarity: Tensor

    def __init__(self, facts: FactGraph, size: int = 16) -> None:
        super().__init__()
        links = _reachable(facts, size)
        item, node, _, via, _ = links
        reach = node.bincount(minlength=facts.num_nodes)
        tier = torch.where(node == item, -1, (via >= 0) + 2 * (reach[node] < 2))
        links = links[:, lexsort([reach[node], tier, item])]
        place = place_in_run(links[0])
        item, *columns = links[:, place < size]

        blanks = {"node": -1, "relation": NO_RELATION, "via": -1, "onward": NO_RELATION}
        for (name, blank), column in zip(blanks.items(), columns, strict=True):
            table = item.new_full((facts.num_items, size), blank)
            table[item, place[place < size]] = column
            self.register_buffer(name, table)
        idf = (facts.num_items / reach.clamp(min=1)).log() / math.log(facts.num_items + 1)
        self.register_buffer("rarity", idf * (reach > 1))

    def forward(self, item: Tensor) -> Tensor:
        """The links ``[*, K]`` of items ``[*]``, with -1 for those that weigh nothing."""
        node = lookup(self.node, item)
        return node.masked_fill_(self.rarity.take(node) == 0, -1)

    def grow(self, old: Self, growth: Growth) -> None:
        """Without training, the old items keep their links, and the old nodes their weights."""
        if not growth.frozen:
            return
        kept = growth.kept
        self.node[kept], self.via[kept] = map(growth.renumber, (old.node[kept], old.via[kept]))
        self.relation[kept], self.onward[kept] = old.relation[kept], old.onward[kept]
        # A node that meant nothing before, such as a brand of one item, may now join two.
        # One that meant nothing because all items had it must not begin to join old ones.
        shared = old.node[old.node >= 0].bincount(minlength=len(old.rarity)) > 1
        fixed = (old.rarity > 0) | shared
        self.rarity[growth.node[fixed]] = old.rarity[fixed]


def _reachable(facts: FactGraph, fan_out: int) -> Tensor:
    """Rows item, node, relation, via and onward: one shortest route for each pair."""
    degree = facts.rowptr.diff()
    head = torch.repeat_interleave(degree)
    edges = torch.stack([head, facts.col, facts.relation])
    items = torch.arange(facts.num_items, device=head.device)
    itself = torch.stack([items, items, torch.full_like(items, NO_RELATION)])
    near = torch.cat([itself, edges[:, head < facts.num_items]], dim=1)

    # A second hop goes from entity to entity, along the few edges that end at the rarest ones.
    between = edges[:, (edges[:2] >= facts.num_items).all(0)]
    between = between[:, lexsort([degree[between[1]], between[0]])]
    between = between[:, place_in_run(between[0]) < fan_out]
    ptr = cumsum(between[0].bincount(minlength=facts.num_nodes))
    first = torch.repeat_interleave(ptr.diff()[near[1]])
    via, node, onward = between[:, ptr[near[1, first]] + place_in_run(first)]
    far = torch.stack([near[0, first], node, near[2, first], via, onward])

    blank = near.new_tensor([[-1], [NO_RELATION]]).expand(2, near.size(1))
    routes = torch.cat([torch.cat([near, blank]), far], dim=1)
    pair, order = (routes[0] * facts.num_nodes + routes[1]).sort(stable=True)
    return routes[:, order[place_in_run(pair) == 0]]
