import pytest
import torch
from torch_geometric.data import HeteroData

from hsrec_geo.sampler import FactGraph, NeighbourSampler


def star(items):
    """Every item has entity 0, and each pair of items one more."""
    graph, item = HeteroData(), torch.arange(items)
    graph["item"].num_nodes, graph["entity"].num_nodes = items, 1 + items // 2
    graph["item", "genre", "entity"].edge_index = torch.stack([item, 0 * item])
    graph["item", "brand", "entity"].edge_index = torch.stack([item, 1 + item // 2])
    return FactGraph(graph)


def edges(graph):
    return list(zip(*graph.nodes[graph.edge_index].tolist(), graph.relation.tolist(), strict=True))


@pytest.mark.parametrize("training", [True, False])
def test_with_room_for_all_it_is_the_whole_neighbourhood(training):
    graph = NeighbourSampler(star(4), hops=2, fanout=4).train(training)(torch.tensor([2]))
    into_item = [(4, 2, 3), (6, 2, 5)]
    into_entities = [(item, 4, 2) for item in range(4)] + [(2, 6, 4), (3, 6, 4)]
    assert graph.nodes.tolist() == [2, 4, 6, 0, 1, 3]
    assert sorted(edges(graph)) == sorted(into_item + into_entities)


def test_a_hub_gives_distinct_neighbours_each_as_often():
    sampler = NeighbourSampler(star(10), hops=1, fanout=4)
    drawn = torch.stack([sampler(torch.tensor([10])).nodes[1:] for _ in range(500)])
    assert drawn.shape == (500, 4)
    assert drawn.flatten().bincount().tolist() == pytest.approx([200] * 10, rel=0.2)


def test_its_size_does_not_grow_with_the_graph():
    sizes = [NeighbourSampler(star(n), 2, 4)(torch.tensor([0])).relation.numel() for n in (8, 8000)]
    assert sizes == [8, 8]
