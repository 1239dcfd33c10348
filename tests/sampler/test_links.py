import math
from collections import Counter

import pytest
import torch

from hsrec_geo.sampler import NO_RELATION, ItemLinks


def slow_hops(twin, items, size):
    """For each item, the hops to each node that it reaches."""
    hops = []
    for item in range(items):
        hops.append({item: 0} | dict.fromkeys(twin[item], 1))
        for via in (node for node in twin[item] if node >= items):
            onward = [node for _, node in twin.out_edges(via) if node >= items]
            assert len(onward) <= size, "the slow version does not bound the second hop"
            hops[-1] = dict.fromkeys(onward, 2) | hops[-1]
    return hops


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("size", [5, 32])
def test_agrees_with_a_slow_version(random_graph, seed, size):
    facts, twin = random_graph(seed, items=8, entities=12, edges=8)
    links, hops = ItemLinks(facts, size), slow_hops(twin, 8, size)
    reach = Counter(node for reached in hops for node in reached)
    rarity = [math.log(8 / reach[n], 9) if reach[n] > 1 else 0 for n in range(facts.num_nodes)]
    assert links.rarity.tolist() == pytest.approx(rarity, abs=1e-6)

    for item, reached in enumerate(hops):
        order = {n: (n != item, reach[n] < 2, hop, reach[n], n) for n, hop in reached.items()}
        nodes = (sorted(order, key=order.get) + [-1] * size)[:size]
        assert links.node[item].tolist() == nodes
        assert links(torch.tensor(item)).tolist() == [n if rarity[n] else -1 for n in nodes]

        routes = torch.stack([links.relation, links.via, links.onward], dim=2)[item].tolist()
        for node, (relation, via, onward) in zip(nodes, routes, strict=True):
            if node in (-1, item):
                assert (relation, via) == (NO_RELATION, -1)
            elif reached[node] == 1:
                assert via == -1
                assert twin.has_edge(item, node, relation)
            else:
                assert twin.has_edge(item, via, relation)
                assert twin.has_edge(via, node, onward)


def test_a_fact_of_all_items_or_of_one_weighs_nothing(make_graph):
    pairs = [(0, 0), (1, 0), (2, 0), (0, 1), (1, 1), (2, 2)]
    links = ItemLinks(make_graph(3, 3, {("item", "has", "entity"): pairs})[0], size=3)
    assert links(torch.arange(3)).tolist() == [[-1, 4, -1], [-1, 4, -1], [-1, -1, -1]]
    assert links.node.tolist() == [[0, 4, 3], [1, 4, 3], [2, 3, 5]]


def test_without_facts_an_item_links_to_nothing(make_graph):
    links = ItemLinks(make_graph(2, 0, {})[0], size=2)
    assert links(torch.arange(2)).tolist() == [[-1, -1], [-1, -1]]


def test_building_grows_with_a_hub_no_faster_than_its_facts(hub_graph, count_work):
    elements = []
    for facts in (hub_graph(500), hub_graph(2000)):
        with count_work() as work:
            ItemLinks(facts, size=4)
        elements.append(work.elements)
    assert elements[1] < 4 * elements[0]
