import random

import networkx as nx
import pytest
import torch
from torch_geometric.data import HeteroData

from hsrec_geo.sampler import FactGraph, walks


@pytest.fixture(params=["torch", "torch-cluster"])
def backend(request, monkeypatch):
    """Runs a test with each of the two ways to draw walks."""
    if request.param == "torch":
        monkeypatch.setattr(walks, "NATIVE", False)
    elif not walks.NATIVE:
        pytest.skip("torch-cluster is not installed")


@pytest.fixture(scope="session")
def make_graph():
    """Makes a `FactGraph`, and its twin in networkx, of `{edge type: [(head, tail), ...]}`.

    The twin has an edge for each direction of each fact, keyed by the relation's id.
    """

    def make_graph(items, entities, facts):
        graph, twin = HeteroData(), nx.MultiDiGraph()
        graph["user"].num_nodes = 1
        graph["item"].num_nodes, graph["entity"].num_nodes = items, entities
        graph["user", "interact", "item"].edge_index = torch.zeros(2, 1, dtype=torch.int64)
        twin.add_nodes_from(range(items + entities))
        first = {"item": 0, "entity": items}
        for number, (kind, pairs) in enumerate(facts.items()):
            graph[kind].edge_index = torch.tensor(pairs, dtype=torch.int64).view(-1, 2).T
            for head, tail in pairs:
                head, tail = head + first[kind[0]], tail + first[kind[2]]
                twin.add_edge(head, tail, key=2 + 2 * number)
                twin.add_edge(tail, head, key=3 + 2 * number)
        return FactGraph(graph), twin

    return make_graph


@pytest.fixture(scope="session")
def random_graph(make_graph):
    """Makes a small graph with parallel relations, whose last item has no facts."""

    def random_graph(seed, items=5, entities=4, edges=3, bipartite=False):
        rng, sizes = random.Random(seed), {"item": items - 1, "entity": entities}
        kinds = [("item", "made_by", "entity"), ("entity", "owns", "item")]
        kinds += [] if bipartite else [("item", "sequel", "item"), ("entity", "part_of", "entity")]
        facts = {}
        for source, name, target in kinds:
            pairs = [(a, b) for a in range(sizes[source]) for b in range(sizes[target])]
            pairs = [(a, b) for a, b in pairs if source != target or a != b]
            facts[source, name, target] = rng.sample(pairs, edges)
        facts["item", "sold_by", "entity"] = facts[kinds[0]][:1]
        return make_graph(items, entities, facts)

    return random_graph


@pytest.fixture(scope="session")
def hub_graph(make_graph):
    """Makes 2,000 items in brands of four, the first `degree` of which share a genre."""

    def hub_graph(degree):
        facts = {
            ("item", "brand", "entity"): [(item, 1 + item // 4) for item in range(2000)],
            ("item", "genre", "entity"): [(item, 0) for item in range(degree)],
            ("entity", "about", "entity"): [(0, 1 + brand) for brand in range(degree // 4)],
        }
        return make_graph(2000, 501, facts)[0]

    return hub_graph


@pytest.fixture(scope="session")
def shop():
    """Makes a plain graph with tied, unsorted events, and a mask of those to train on."""

    def shop(seed, users=4, items=6, events=14):
        rng, graph = random.Random(seed), HeteroData()
        sizes = {"user": users, "item": items, "entity": 3}
        for node_type, size in sizes.items():
            graph[node_type].x = torch.zeros(size, 1)
        counts = {
            ("user", "interact", "item"): events,
            ("item", "by", "entity"): 4,
            ("item", "sequel", "item"): 2,
            ("entity", "by", "entity"): 1,
            ("entity", "owns", "item"): 2,
        }
        for kind, count in counts.items():
            ends = [[rng.randrange(sizes[end]) for _ in range(count)] for end in kind[::2]]
            graph[kind].edge_index = torch.tensor(ends)
        graph["interact"].time = torch.tensor([rng.randrange(1, 9) for _ in range(events)])
        return graph, torch.tensor([rng.random() < 0.8 for _ in range(events)])

    return shop
