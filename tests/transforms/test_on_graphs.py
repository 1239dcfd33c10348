"""The filters and controls as PyG transforms. Every node and edge carries a tag to trace it by."""

from collections import Counter
from copy import deepcopy

import networkx as nx
import numpy as np
import pytest
import scipy.stats
import torch
from torch_geometric.data import HeteroData
from torch_geometric.transforms import BaseTransform, Compose

from hsrec_geo import Dataset, InputError, Recommender, transforms
from hsrec_geo.data import INTERACT
from hsrec_geo.transforms import (
    DropFacts,
    EntityCore,
    EntropyFilter,
    KCore,
    RequireFacts,
    ShuffleFacts,
)

SIZES = {"user": 30, "item": 40, "entity": 25}
BY, MADE = ("item", "made.by", "entity"), ("entity", "made", "item")
SEQUEL, NEAR = ("item", "sequel", "item"), ("entity", "near", "entity")
FACTS = (BY, MADE, SEQUEL, NEAR)
FUNCTIONS = [
    (KCore(3), lambda data: transforms.k_core(data, 3)),
    (RequireFacts(), transforms.require_facts),
    (EntityCore(3), lambda data: transforms.entity_core(data, 3)),
    (ShuffleFacts(4), lambda data: transforms.shuffle_facts(data, 4)),
    (DropFacts(0.4, seed=4), lambda data: transforms.drop_facts(data, 0.4, 4)),
]
ALL = [*(transform for transform, _ in FUNCTIONS), EntropyFilter(0.8)]


def reverse(key):
    return key[2], f"rev_{key[1]}", key[0]


@pytest.fixture
def graph():
    """Edges come in no order, some twice. The `rev_` edges have yet another order."""
    graph = HeteroData()
    for name, size in SIZES.items():
        graph[name].x = torch.arange(size).float().unsqueeze(1)
        graph[name].tag = [f"{name}{number}" for number in range(size)]
    counts = {INTERACT: 150, BY: 30, MADE: 8, SEQUEL: 5, NEAR: 8, ("user", "follows", "user"): 20}
    for key, count in counts.items():
        index = torch.stack([torch.randint(SIZES[end], (count,)) for end in key[::2]])
        index = index[:, index[0] != index[1]]
        index = torch.cat([index, index[:, :2]], dim=1).int()
        for kind, edges in {key: index, reverse(key): index.flip(0, 1)}.items():
            graph[kind].edge_index, graph[kind].tag = edges, np.arange(edges.size(1))
    events = graph[INTERACT]
    events.time, events.rating = (torch.randint(n, (events.num_edges,)) for n in (50, 3))
    events.source = "a shop"
    return graph


def edges(graph, key):
    """The tags at both ends of each edge, by its own tag."""
    if key not in graph.edge_types:
        return {}
    heads, tails, store = graph[key[0]].tag, graph[key[2]].tag, graph[key]
    rows = zip(store.tag.tolist(), store.edge_index.T.tolist(), strict=True)
    return {tag: (heads[head], tails[tail]) for tag, (head, tail) in rows}


def facts(graph):
    return {(key, *ends) for key in FACTS for ends in edges(graph, key).values()}


def plain(graph):
    return {
        key: {name: np.asarray(value).tolist() for name, value in store.items()}
        for key, store in graph.to_dict().items()
    }


@pytest.mark.parametrize("transform", ALL, ids=repr)
def test_attributes_and_reversed_edges_follow_and_the_input_stays(graph, transform):
    before = deepcopy(graph)
    result = transform(graph)
    assert isinstance(transform, BaseTransform)
    assert plain(graph) == plain(before) != plain(result)
    assert result.validate()
    for name in SIZES:
        assert [f"{name}{int(x)}" for x in result[name].x] == result[name].tag
    for key in (INTERACT, *FACTS, ("user", "follows", "user")):
        mirrored = Counter(ends[::-1] for ends in edges(result, reverse(key)).values())
        assert mirrored == Counter(edges(result, key).values())
        assert list(edges(result, key)) == sorted(edges(result, key))
        if not isinstance(transform, ShuffleFacts):
            assert edges(result, key).items() <= edges(graph, key).items()
    events = result[INTERACT]
    assert events.time.equal(graph[INTERACT].time[events.tag])
    assert (events.source, events.edge_index.dtype) == ("a shop", torch.int32)


def test_the_core_is_what_removing_one_node_at_a_time_leaves(graph):
    twin = nx.MultiGraph(list(edges(graph, INTERACT).values()))
    while rare := [node for node, degree in twin.degree if degree < 3]:
        twin.remove_node(rare[0])
    core = KCore(3)(graph)
    assert {*core["user"].tag, *core["item"].tag} == set(twin)
    assert core[INTERACT].num_edges == len(twin.edges)
    gone = set(graph["item"].tag) - set(twin)
    assert facts(core) == {fact for fact in facts(graph) if not gone & set(fact)}


def test_an_item_needs_a_fact_and_an_entity_distinct_ones(graph):
    described = {node for fact in facts(graph) for node in fact[1:]}
    assert set(RequireFacts()(graph)["item"].tag) == described & set(graph["item"].tag)
    twin = nx.MultiGraph([fact[1:] for fact in facts(graph)])
    while rare := [node for node, degree in twin.degree if "entity" in node and degree < 3]:
        twin.remove_node(rare[0])
    assert set(EntityCore(3)(graph)["entity"].tag) == {node for node in twin if "entity" in node}


def test_a_dropped_fact_leaves_no_copy(graph):
    assert len(facts(DropFacts(0.5)(graph))) == len(facts(graph)) - round(len(facts(graph)) / 2)


def test_users_whose_ratings_are_alike_lose_their_events(graph):
    user, rating = graph[INTERACT].edge_index[0], graph[INTERACT].rating
    kept = [scipy.stats.entropy(rating[user == own].bincount()) >= 0.8 for own in user]
    assert EntropyFilter(0.8)(graph)[INTERACT].tag.tolist() == np.flatnonzero(kept).tolist()


@pytest.mark.parametrize(("transform", "function"), FUNCTIONS)
def test_a_data_sets_graph_becomes_that_of_the_function(graph, transform, function):
    data = Dataset.from_graph(graph)
    result, expected = Compose([transform])(data.graph), function(data).graph
    assert plain(result)[INTERACT] == plain(expected)[INTERACT]
    assert plain(Dataset.from_graph(result).graph) == plain(Dataset.from_graph(expected).graph)


def test_nodes_that_only_edges_told_of_outlast_them():
    graph = HeteroData()
    graph[BY].edge_index = torch.tensor([[0, 4], [2, 1]])
    assert DropFacts(1)(graph).num_nodes_dict == {"item": 5, "entity": 3}


def test_a_model_trains_on_the_result(graph):
    result = Compose(ALL)(graph)
    model = Recommender(dim=8, epochs=1, device="cpu").fit(result)
    assert len(model.data.items) == len(result["item"].tag) < SIZES["item"]
    assert len(model.data.interactions) == result[INTERACT].num_edges


def test_what_cannot_be_filtered_is_refused(graph):
    with pytest.raises(InputError, match="min_count=99 leaves none"):
        KCore(99)(graph)
    del graph[INTERACT].rating
    with pytest.raises(InputError, match="needs ratings"):
        EntropyFilter(1)(graph)
    del graph[INTERACT]
    with pytest.raises(InputError, match="events must be"):
        KCore(2)(graph)
