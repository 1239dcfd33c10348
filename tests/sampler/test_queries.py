"""Filters, metapaths, pairs and paths through users, against enumeration with networkx."""

import networkx as nx
import pytest
import torch
from torch.testing import assert_close
from torch_geometric.data import HeteroData

from hsrec_geo import InputError
from hsrec_geo.data import INTERACT
from hsrec_geo.loader import Histories
from hsrec_geo.nn import PathPooling, fixed_shapes
from hsrec_geo.sampler import EventGraph, FactGraph, Path, PathSampler

PEERS = ("interact", "rev_interact", "interact")
METAPATHS = [
    PEERS,
    ("interact", "sequel"),
    ("interact", "by", "owns"),
    ("interact", "by", "by", "rev_by"),
    ("interact", "rev_sequel", "rev_interact", "interact"),
    (*PEERS, "sequel"),
]
OPTIONS = {
    "facts": {},
    "filter": {"relations": ["by"]},
    "users": {"through_users": True},
    "users-alone": {"relations": [], "through_users": True},
    "metapaths": {"metapaths": METAPATHS},
}
each_option = pytest.mark.parametrize("options", OPTIONS.values(), ids=OPTIONS)
both_modes = pytest.mark.parametrize("training", [True, False], ids=["training", "evaluation"])
USER, ITEM = torch.cartesian_prod(torch.arange(4), torch.arange(6)).T


def sampler_of(graph, train=None, **options):
    options = {"max_hops": 4} | options
    return PathSampler(FactGraph(graph), events=EventGraph(graph, train), **options)


def events_before(graph, train, time):
    return graph[INTERACT].edge_index.T[train & (graph[INTERACT].time < time)].tolist()


def enumerated(graph, events, user, own, item, relations=None, metapaths=None, through_users=False):
    """Every path of 2 to 4 hops that leaves `user` for one of their `own` items."""
    edges = {kind: graph[kind].edge_index.T.tolist() for kind in graph.edge_types}
    edges = {
        kind: pairs for kind, pairs in edges.items() if relations is None or kind[1] in relations
    }
    edges[INTERACT] = [pair for pair in events if pair[0] != user and (through_users or metapaths)]
    twin, start, end = nx.MultiDiGraph(), ("user", user), ("item", item)
    twin.add_nodes_from([start, end])
    twin.add_edges_from((start, ("item", first), "interact", {}) for first in own if first != item)
    for (source, name, target), pairs in edges.items():
        for head, tail in pairs:
            twin.add_edge((source, head), (target, tail), key=name)
            twin.add_edge((target, tail), (source, head), key=f"rev_{name}")
    paths = {
        Path((start, *(edge[1] for edge in path)), tuple(edge[2] for edge in path))
        for path in nx.all_simple_edge_paths(twin, start, end, cutoff=4)
    }
    return {path for path in paths if metapaths is None or path.relations in metapaths}


def of_pair(graph, train, user, item, time, options):
    events = events_before(graph, train, time)
    return enumerated(graph, events, user, [i for u, i in events if u == user], item, **options)


def union(sampler, paths, size):
    """The paths of each of `size` events or pairs, over the copies of them in a batch."""
    drawn = sampler.describe(paths)
    return [set().union(*drawn[first::size]) for first in range(size)]


@each_option
@pytest.mark.parametrize(("seed", "time"), [(0, None), (1, 6)])
def test_many_draws_find_exactly_the_paths_of_each_pair(shop, options, seed, time):
    graph, train = shop(seed)
    sampler = sampler_of(graph, train, num_paths=None, num_walks=4, **options)
    paths = sampler.between(USER.repeat(300), ITEM.repeat(300), time, max_length=8)
    pairs = zip(USER.tolist(), ITEM.tolist(), strict=True)
    expected = [of_pair(graph, train, *pair, time or 99, options) for pair in pairs]
    assert any(expected)
    assert union(sampler, paths, 24) == expected


@each_option
def test_many_draws_find_exactly_the_paths_of_each_event(shop, options):
    graph, train = shop(0)
    sampler = sampler_of(graph, train, num_paths=None, **options)
    batch = Histories.from_graph(graph, True)[torch.arange(4).repeat(300)].batch()
    time, width = batch.time // sampler.events.tick, batch.item.size(1)
    found = union(sampler, sampler(batch.user, batch.item, batch.length, time), 4 * width)
    for user, position in batch.real[:4].nonzero().tolist():
        *own, item = batch.item[user, : position + 1].tolist()
        events = events_before(graph, train, time[user, position])
        direct = Path((("user", user), ("item", item)), ("interact",))
        expected = enumerated(graph, events, user, own, item, **options)
        assert found[user * width + position] - {direct} == expected


@both_modes
@each_option
@pytest.mark.parametrize("seed", range(4))
def test_a_pairs_paths_are_real_causal_distinct_and_few(shop, options, training, seed):
    graph, train = shop(10 + seed, events=5 + 6 * seed)
    sampler = sampler_of(graph, train, num_paths=2, **options).train(training)
    time = torch.randint(11, (24,))
    drawn = sampler.describe(sampler.between(USER, ITEM, time))
    for query, paths in zip(torch.stack([USER, ITEM, time], 1).tolist(), drawn, strict=True):
        assert len(paths) == len(set(paths)) <= 2
        assert set(paths) <= of_pair(graph, train, *query, options)


@both_modes
@each_option
def test_later_and_held_out_events_change_no_path(shop, options, training):
    graph, train = shop(0, events=40)
    drawn, edges = [], graph[INTERACT]
    hidden, late = ~train | (edges.time >= 5), edges.time >= 5
    for _ in range(2):
        sampler = sampler_of(graph, train, num_paths=1, **options).train(training)
        with torch.random.fork_rng():
            torch.manual_seed(1)
            drawn.append(sampler.describe(sampler.between(USER, ITEM, 5)))
        edges.edge_index[:, hidden] = torch.randint(4, (2, int(hidden.sum())))
        edges.time[late] += torch.randint(9, (int(late.sum()),))
    assert any(drawn[0])
    assert drawn[0] == drawn[1]


@each_option
def test_in_evaluation_a_pair_gets_the_same_paths_in_any_batch(shop, options):
    sampler, other = (sampler_of(*shop(0), seed=seed, **options).eval() for seed in (0, 1))
    other.load_state_dict(sampler.state_dict())
    alone = [other.describe(other.between(*pair))[0] for pair in zip(USER, ITEM, strict=True)]
    every_pair = sampler.between(torch.arange(4).unsqueeze(1), torch.arange(6))
    assert sampler.describe(every_pair) == alone


@each_option
def test_fixed_shapes_give_the_same_paths(shop, options):
    sampler = sampler_of(*shop(0), **options).eval()
    expected = sampler.describe(sampler.between(USER, ITEM, 6))
    with fixed_shapes():
        paths = sampler.between(USER, ITEM, 6)
    assert len(paths.nodes) == paths.ptr[-1] == 24 * 3
    assert sampler.describe(paths)[:24] == expected
    assert paths.nodes[:, 1:].max() < sampler.num_nodes
    assert paths.relations.max() < sampler.num_relations


def graph_of(user, item, time=None):
    graph = HeteroData()
    graph[INTERACT].edge_index = torch.stack([torch.as_tensor(user), torch.as_tensor(item)])
    if time is not None:
        graph[INTERACT].time = torch.as_tensor(time)
    return graph


def test_another_users_event_at_the_same_time_is_not_earlier():
    sampler = sampler_of(graph_of([0, 1, 1], [0, 0, 1], [1, 2, 3]), metapaths=[PEERS])
    drawn = sampler.describe(
        sampler.between(torch.tensor(0), torch.tensor(1), torch.tensor([3, 4]))
    )
    assert [[str(path) for path in paths] for paths in drawn] == [
        [],
        ["user 0 -interact-> item 0 -rev_interact-> user 1 -interact-> item 1"],
    ]


def test_the_user_with_fewer_events_so_far_is_preferred():
    graph = graph_of([0, 1, 1, 2, 2, 2, 1, 1], [0, 0, 1, 0, 1, 2, 3, 4])
    sampler = sampler_of(graph, metapaths=[PEERS], num_paths=1, num_walks=64)
    paths = sampler.between(torch.tensor(0), torch.tensor(1), torch.tensor([6, 8]))
    assert [path.nodes[2] for (path,) in sampler.describe(paths)] == [("user", 1), ("user", 2)]


def test_paths_start_with_the_latest_events():
    graph = graph_of([0, 0, 0], [0, 1, 2])
    graph["item", "sequel", "item"].edge_index = torch.tensor([[0, 1, 2], [3, 3, 3]])
    sampler = sampler_of(graph, metapaths=[["interact", "sequel"]], num_walks=64)
    paths = sampler.between(torch.tensor(0), torch.tensor(3), max_length=2)
    assert sorted(paths.nodes[:, 1].tolist()) == [1, 2]


@each_option
def test_no_events_or_no_pairs_give_no_paths(shop, options):
    graph, train = shop(0)
    paths = sampler_of(graph, train & False, **options).between(USER, ITEM, 5)
    assert paths.ptr.tolist() == [0] * 25
    assert_close(PathPooling(2)(torch.zeros(0, 2), paths.ptr)[0], torch.zeros(24, 2))
    assert sampler_of(graph, **options).between(USER[:0], ITEM[:0]).ptr.tolist() == [0]


def test_edge_types_are_more_exact_than_names(shop):
    graph, by = shop(0)[0], ("item", "by", "entity")
    back = "entity", "rev_by", "item"
    samplers = [
        sampler_of(graph, metapaths=[metapath]).eval()
        for metapath in ([INTERACT, by, back], ["interact", "by", "rev_by"])
    ]
    assert_close(*(vars(sampler.between(USER, ITEM)) for sampler in samplers))
    assert sampler_of(graph, relations=[by]).facts.relation.unique().tolist() == [2, 3]
    assert sampler_of(graph, relations=["by"]).facts.relation.unique().tolist() == [2, 3, 6, 7]


@pytest.mark.parametrize(
    "options", [{"through_users": True}, {"metapaths": [PEERS, ["interact", "in", "rev_in"]]}]
)
def test_a_hub_of_any_type_costs_nothing(count_work, options):
    costs = []
    for degree in (60, 3000):
        many, one = torch.arange(degree), torch.zeros(degree, dtype=torch.int64)
        graph = graph_of(torch.cat([many, one]), torch.cat([one, many]))
        graph["item", "in", "entity"].edge_index = torch.stack([many, one])
        sampler = sampler_of(graph, **options)
        with count_work() as work:
            sampler.between(USER, ITEM)
        costs.append(work)
    assert costs[1].operations == costs[0].operations
    assert costs[1].elements < 1.1 * costs[0].elements


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"relations": ["buy"]}, "no relation 'buy'.*sequel"),
        ({"relations": "by"}, "must be a list"),
        ({"relations": ["by"], "metapaths": [PEERS]}, "not both"),
        ({"metapaths": []}, "is empty"),
        ({"metapaths": PEERS}, "is no metapath"),
        ({"metapaths": [["by", "rev_by"]]}, "is no metapath"),
        ({"metapaths": [["interact", "owns"]]}, "'owns' does not start where"),
        ({"metapaths": [["interact", "by"]]}, "must end at an item"),
        ({"metapaths": [(*PEERS, "sequel")]}, "4 hops, but max_hops is 3"),
        ({"metapaths": [PEERS]}, "need events"),
        ({"through_users": True}, "need events"),
        ({"events": EventGraph(graph_of([0], [6]))}, "no item 6"),
        ({"num_walks": 0}, "at least 1"),
    ],
)
def test_options_that_cannot_work_are_refused(shop, options, message):
    with pytest.raises(InputError, match=message):
        PathSampler(FactGraph(shop(0)[0]), **options)


def test_queries_that_cannot_work_are_refused(shop):
    graph = shop(0)[0]
    sampler, batch = (
        sampler_of(graph, through_users=True),
        Histories.from_graph(graph, True).batch(),
    )
    for query, message in [
        (lambda: PathSampler(sampler.facts).between(USER, ITEM), "need PathSampler"),
        (lambda: sampler.between(USER - 1, ITEM), "no user -1"),
        (lambda: sampler.between(USER, ITEM + 1), "no item 6"),
        (lambda: sampler.between(USER, ITEM / 2), "integers"),
        (lambda: sampler.between(USER, ITEM, 2.5), "int64"),
        (lambda: sampler(batch.user, batch.item, batch.length), "need the time"),
        (lambda: sampler(batch.user, batch.item, batch.length, batch.time), "graph's unit"),
    ]:
        with pytest.raises(InputError, match=message):
            query()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@each_option
def test_pairs_get_the_same_paths_on_cuda(shop, options):
    graph, train = shop(0)
    sampler = sampler_of(graph, train, **options).eval()
    expected = sampler.describe(sampler.between(USER, ITEM, 6))
    for moved in (sampler.cuda(), sampler_of(graph.clone().cuda(), train.cuda(), **options).eval()):
        assert moved.describe(moved.between(USER.cuda(), ITEM.cuda(), 6)) == expected
        drawn = moved.describe(moved.train().between(USER.cuda(), ITEM.cuda(), 6))
        for user, item, paths in zip(USER.tolist(), ITEM.tolist(), drawn, strict=True):
            assert set(paths) <= of_pair(graph, train, user, item, 6, options)
