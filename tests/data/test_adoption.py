import pytest
import torch
from torch_geometric.data import HeteroData
from torch_geometric.transforms import ToUndirected

from hsrec_geo import Dataset, InputError
from hsrec_geo.data import INTERACT
from hsrec_geo.datasets import synthetic

BY = ("item", "film.by", "entity")


@pytest.fixture
def graph():
    graph = HeteroData()
    graph["user"].num_nodes, graph["item"].num_nodes, graph["entity"].num_nodes = 2, 12, 1
    graph[INTERACT].edge_index = torch.tensor([[1, 0, 0], [3, 10, 2]])
    graph[INTERACT].time = torch.tensor([5, 9, 7])
    graph[BY].edge_index = torch.tensor([[2, 10, 2], [0, 0, 0]])
    return graph


def test_nodes_keep_their_numbers(graph):
    data = Dataset.from_graph(ToUndirected()(graph))
    assert data.items.ids().tolist() == [str(number) for number in range(12)]
    assert data.graph[INTERACT].edge_index.tolist() == [[0, 0, 1], [2, 10, 3]]
    assert (data.interactions.time // 10**9).tolist() == [7, 9, 5]
    assert data.relations == {"film_by": "film.by"}
    assert data.graph["item", "film_by", "entity"].edge_index.tolist() == [[2, 10], [0, 0]]
    assert graph[INTERACT].time.tolist() == [5, 9, 7]


def test_edges_alone_are_enough():
    graph = HeteroData()
    graph[INTERACT].edge_index = torch.tensor([[0, 0], [4, 1]])
    data = Dataset.from_graph(graph)
    assert (len(data.users), len(data.items), len(data.entities), data.timed) == (1, 5, 0, False)


def test_our_own_graph_comes_back_unchanged():
    ours = Dataset.from_frames(*synthetic(users=10, items=30)).graph
    theirs = Dataset.from_graph(ours).graph
    assert theirs.edge_types == ours.edge_types
    assert all(
        x.equal(theirs[key][name]) for key in ours.edge_types for name, x in ours[key].items()
    )


@pytest.mark.parametrize(
    ("key", "name", "value", "message"),
    [
        (INTERACT, "time", torch.ones(3), "must be int64"),
        (INTERACT, "time", torch.arange(2), "one value for each"),
        (BY, "edge_index", torch.tensor([[12], [0]]), "12 item nodes, but an edge at 12"),
        (BY, "edge_index", torch.tensor([[-1], [0]]), "negative"),
        (BY, "edge_index", torch.arange(2), r"shape \[2, E\]"),
        (("item", "by", "person"), "edge_index", torch.tensor([[0], [0]]), "node types"),
    ],
)
def test_a_graph_of_another_shape_is_refused(graph, key, name, value, message):
    graph[key][name] = value
    with pytest.raises(InputError, match=message):
        Dataset.from_graph(graph)


def test_attributes_that_no_model_reads_are_reported():
    graph = HeteroData()
    graph["user", "interact", "item"].edge_index = torch.tensor([[0, 1], [1, 0]])
    graph["user"].x = graph["item"].x = graph["user", "interact", "item"].weight = torch.ones(2, 1)
    assert [loss["why"] for loss in Dataset.from_graph(graph).summary()["dropped"]] == [
        "no model reads graph['user'].x",
        "no model reads graph[('user', 'interact', 'item')].weight",
    ]
