import pandas as pd
import pytest
import torch
from torch.testing import assert_close
from torch_geometric.nn import (
    GCN,
    GIN,
    GraphSAGE,
    HeteroConv,
    HGTConv,
    RGCNConv,
    SAGEConv,
    SimpleConv,
    to_hetero,
)
from torch_geometric.transforms import ToUndirected

from hsrec_geo import InputError, Recommender
from hsrec_geo.models.graph_encoder import GraphEncoder
from hsrec_geo.sampler import FactGraph


def metadata(data):
    return ToUndirected()(data.graph).metadata()


OWN = {
    "homogeneous": lambda data: GIN(8, 8, num_layers=2, norm="batch_norm"),
    "relational": lambda data: RGCNConv(8, 8, num_relations=8),
    "to_hetero": lambda data: to_hetero(GraphSAGE(-1, 8, num_layers=2), metadata(data)),
    "dictionaries": lambda data: HGTConv(8, 8, metadata(data)),
    "HeteroConv": lambda data: HeteroConv({edge: SAGEConv(8, 8) for edge in metadata(data)[1]}),
}


@pytest.mark.parametrize("kind", OWN)
def test_any_pyg_module_trains_saves_and_loads(typed_shop, kind, tmp_path):
    module = OWN[kind](typed_shop)
    model = Recommender(encoder=module, dim=8, epochs=2, device="cpu").fit(typed_shop)
    assert model.model.encoder.gnn is not module
    assert not torch.equal(model.model.encoder.weight, torch.ones(8))
    model.save(tmp_path)
    loaded = Recommender.load(tmp_path, encoder=OWN[kind](typed_shop), device="cpu")
    pd.testing.assert_frame_equal(loaded.recommend(), model.recommend())
    with pytest.raises(InputError, match="encoder=module"):
        Recommender.load(tmp_path)
    with pytest.raises(InputError, match="does not fit the given code"):
        Recommender.load(tmp_path, encoder=GIN(8, 8, num_layers=3))

    item = typed_shop.items.ids()[0]
    before = loaded.item_vectors()
    facts = pd.DataFrame({"head": "new", "relation": ["genre"], "tail": "genre:Drama"})
    loaded.add_items(pd.DataFrame({"item": ["new"]}), facts)
    pd.testing.assert_frame_equal(loaded.item_vectors().iloc[:-1], before, atol=1e-5)
    assert loaded.item_vectors().loc["new"].any()
    assert len(loaded.update(pd.DataFrame({"user": "u", "item": [item]})).recommend("u")) == 10


@pytest.mark.parametrize("kind", ["relational", "dictionaries"])
def test_a_relation_that_the_module_was_not_built_for_is_refused(typed_shop, kind):
    model = Recommender(encoder=OWN[kind](typed_shop), dim=8, epochs=1).fit(typed_shop)
    facts = pd.DataFrame({"head": "new", "relation": ["colour"], "tail": "red"})
    with pytest.raises(InputError, match="only the relations that it was built for"):
        model.add_items(pd.DataFrame({"item": ["new"]}), facts)


class Sum(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.convolution = SimpleConv()

    def forward(self, x, edge_index):
        return self.convolution(x, edge_index)


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("typed", [True, False])
def test_messages_come_along_every_fact_both_ways_and_no_event(typed_shop, training, typed):
    facts = FactGraph(typed_shop.graph)
    gnn = to_hetero(Sum(), metadata(typed_shop)) if typed else Sum()
    encoder = GraphEncoder(gnn, facts, 3, hops=1, fanout=40).train(training)
    x, expected = torch.randn(facts.num_nodes, 3), torch.zeros(facts.num_nodes, 3)
    for head, tail in zip(typed_shop.facts.head, typed_shop.facts.tail, strict=True):
        expected[head] += x[tail]
        expected[tail] += x[head]
    items = torch.randperm(40)[:30]
    assert_close(encoder(items, lambda nodes: x[nodes]), expected[items])


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        (GIN(5, 8, 1), "fails on node features of size dim=8"),
        (GIN(8, 5, 1), "size 5, but dim is 8"),
        (GCN(8, 8, 2, cached=True), "leave out cached=True"),
        (RGCNConv(8, 8, num_relations=2), "Build it with num_relations=8"),
        ("custom", "passed as a module"),
        ("sage", "did you mean 'graphsage'"),
    ],
)
def test_an_encoder_that_cannot_work_is_named(typed_shop, encoder, message):
    with pytest.raises(InputError, match=message):
        Recommender(encoder=encoder, dim=8).fit(typed_shop)
