import pytest

from hsrec_geo import Dataset, InputError
from hsrec_geo.datasets import synthetic
from hsrec_geo.transforms import drop_facts


@pytest.fixture(scope="module")
def data():
    return Dataset.from_frames(*synthetic(users=20, items=120)).with_features([[1.0]], ["f1"])


def edges(data):
    return {
        (key, *edge)
        for key, edge_index in data.graph.edge_index_dict.items()
        for edge in edge_index.T.tolist()
        if key[0] != "user"
    }


@pytest.mark.parametrize("share", [0, 0.3, 0.5, 1])
def test_a_share_of_the_facts_goes_and_nothing_else(data, share):
    before, thin = edges(data), drop_facts(data, share)
    assert edges(thin) <= before == edges(data)
    lost = len(before - edges(thin))
    assert abs(lost - share * len(before)) <= 0.5
    assert sum(loss["count"] for loss in thin.report.dropped[len(data.report.dropped) :]) == lost
    assert thin.graph.edge_types == data.graph.edge_types
    assert thin.graph.num_nodes_dict == data.graph.num_nodes_dict
    assert thin.relations == data.relations
    assert thin.to_tables()[1] | {"facts": None} == data.to_tables()[1] | {"facts": None}


def test_the_seed_decides_and_shares_nest(data):
    half = edges(drop_facts(data, 0.5, seed=1))
    assert edges(drop_facts(data, 0.5, seed=1)) == half != edges(drop_facts(data, 0.5, seed=2))
    assert edges(drop_facts(data, 0.8, seed=1)) < half
    assert {key for key, *_ in half} == {key for key, *_ in edges(data) - half}


@pytest.mark.parametrize("share", [-0.1, 50, float("nan")])
def test_a_share_is_from_0_to_1(data, share):
    with pytest.raises(InputError, match="from 0 to 1"):
        drop_facts(data, share)
