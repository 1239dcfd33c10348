import pytest
import torch
from torch_geometric.data import HeteroData
from torch_geometric.transforms import ToUndirected

from hsrec_geo import InputError
from hsrec_geo.data import Corpus
from hsrec_geo.loader import Histories
from hsrec_geo.sampler import EventGraph, FactGraph


@pytest.mark.parametrize("bipartite", [False, True])
def test_holds_every_fact_both_ways_and_no_event(random_graph, bipartite):
    facts, twin = random_graph(0, bipartite=bipartite)
    head = torch.repeat_interleave(facts.rowptr.diff())
    edges = zip(head.tolist(), facts.col.tolist(), facts.relation.tolist(), strict=True)
    assert sorted(edges) == sorted(twin.edges(keys=True))
    assert facts.bipartite == bipartite
    assert facts.num_relations == facts.relation.max() + 1
    assert not facts.state_dict()


def test_describes_nodes_and_relations(random_graph):
    facts, _ = random_graph(0, items=5)
    assert [facts.describe_node(node) for node in (4, 5)] == [("item", 4), ("entity", 0)]
    described = [facts.describe_relation(relation) for relation in (2, 3, 4)]
    assert described == [("made_by", True), ("made_by", False), ("owns", True)]


def test_new_items_move_only_the_entities(make_graph):
    (old, _), (grown, _) = make_graph(2, 2, {}), make_graph(5, 3, {})
    assert old.renumber(torch.tensor([-1, 0, 1, 2, 3]), grown).tolist() == [-1, 0, 1, 5, 6]


def test_a_graph_may_be_items_alone():
    graph = HeteroData()
    graph["item"].num_nodes = 3
    assert FactGraph(graph).rowptr.tolist() == [0, 0, 0, 0]


@pytest.fixture
def plain():
    graph = HeteroData()
    graph["user", "interact", "item"].edge_index = torch.tensor([[0], [2]])
    graph["item", "made.by", "entity"].edge_index = torch.tensor([[1], [0]], dtype=torch.int32)
    graph["entity", "has", "item"].edge_index = torch.tensor([[1], [0]])
    return graph


def test_a_plain_graph_keeps_its_names_and_order_without_its_reversed_edges(plain):
    facts = FactGraph(ToUndirected()(plain))
    assert facts.edge_types == [("item", "made.by", "entity"), ("entity", "has", "item")]
    assert (facts.num_items, facts.num_entities) == (3, 2)
    assert (facts.col.tolist(), facts.relation.tolist()) == ([4, 3, 1, 0], [5, 2, 3, 4])


def test_features_give_a_size(plain):
    plain["item"].x = torch.zeros(5, 2)
    assert FactGraph(plain).col.tolist() == [6, 5, 1, 0]


def test_our_own_graph_may_be_made_undirected(typed_shop):
    graph = typed_shop.graph
    assert FactGraph(ToUndirected()(graph.clone())).edge_types == FactGraph(graph).edge_types


def test_a_graph_of_another_shape_is_refused(plain):
    plain["item"].num_nodes = 1
    with pytest.raises(InputError, match="1 item nodes, but an edge at 2"):
        FactGraph(plain)
    plain["item", "by", "person"].edge_index = torch.tensor([[0], [0]])
    with pytest.raises(InputError, match="node types"):
        FactGraph(plain)


def test_a_plain_graph_is_read_without_making_a_corpus_of_it(plain, monkeypatch, caplog):
    monkeypatch.setattr(Corpus, "rebuild", None)
    plain["user"].x = torch.ones(1, 2)
    assert FactGraph(plain).num_nodes == 5
    assert EventGraph(plain).item.tolist() == [2]
    assert Histories.from_graph(plain, timed=False).events.item.tolist() == [2]
    assert not caplog.records
