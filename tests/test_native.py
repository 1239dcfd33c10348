"""With the `native` extra, its operators really run, and agree with plain torch."""

import pandas as pd
import pytest
import torch
import torch_geometric.typing
from torch.testing import assert_close

from hsrec_geo import Recommender
from hsrec_geo.nn import PathPooling
from hsrec_geo.sampler import FactGraph, random_walks, walks

cluster = pytest.mark.skipif(not walks.NATIVE, reason="torch-cluster is not installed")
scatter = pytest.mark.skipif(
    not torch_geometric.typing.WITH_TORCH_SCATTER, reason="torch-scatter is not installed"
)
WALK, SUM, MAX = (
    "torch_cluster::random_walk",
    "torch_scatter::segment_sum_csr",
    "torch_scatter::segment_max_csr",
)


def traced(call):
    """What a call returns, and the extensions' operators that torch dispatched meanwhile."""
    with torch.autograd.profiler.profile() as profile:
        result = call()
    return result, {event.name for event in profile.function_events} & {WALK, SUM, MAX}


def fit(data):
    return Recommender(dim=8, epochs=1, device="cpu").fit(data)


@cluster
def test_torch_cluster_draws_the_walks_unless_a_generator_must(typed_shop, monkeypatch):
    facts, start = FactGraph(typed_shop.graph), torch.arange(40)
    assert traced(lambda: random_walks(facts, start, 2))[1] == {WALK}
    assert traced(lambda: random_walks(facts, start, 2, torch.Generator()))[1] == set()
    monkeypatch.setattr(walks, "NATIVE", False)  # as the `backend` fixture does
    assert traced(lambda: random_walks(facts, start, 2))[1] == set()


@scatter
def test_torch_scatter_pools_paths_as_plain_torch_does(monkeypatch):
    pooling, ptr = PathPooling(3), torch.tensor([0, 3, 3, 4, 9])
    paths = torch.randn(9, 3, requires_grad=True)

    def pool():
        events, weights = pooling(paths, ptr)
        return events, weights, *torch.autograd.grad(events.square().sum(), paths)

    native, called = traced(pool)
    monkeypatch.setattr(torch_geometric.typing, "WITH_TORCH_SCATTER", False)
    plain, still_called = traced(pool)
    assert (called, still_called) == ({SUM, MAX}, set())
    assert_close(native, plain)


@cluster
@scatter
def test_training_the_default_model_calls_both(typed_shop):
    assert traced(lambda: fit(typed_shop))[1] == {WALK, SUM, MAX}


@cluster
def test_a_saved_model_scores_alike_without_torch_cluster(typed_shop, tmp_path, monkeypatch):
    model = fit(typed_shop)
    model.save(tmp_path)
    expected = model.recommend()
    monkeypatch.setattr(walks, "NATIVE", False)
    loaded = Recommender.load(tmp_path, device="cpu")
    pd.testing.assert_frame_equal(loaded.recommend(), expected, check_exact=True)
