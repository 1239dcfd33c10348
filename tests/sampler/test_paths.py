import networkx as nx
import pytest
import torch

from hsrec_geo.nn import fixed_shapes
from hsrec_geo.sampler import INTERACTS, NO_RELATION, PathSampler, walks

pytestmark = pytest.mark.usefixtures("backend")
both_modes = pytest.mark.parametrize("training", [True, False], ids=["training", "evaluation"])


def draw(sampler, rows):
    """For each event of each history, its paths as (nodes, relations) without the user."""
    width, length = max(map(len, rows)), torch.tensor([len(row) for row in rows])
    item = torch.tensor([row + [0] * (width - len(row)) for row in rows])
    batch = sampler(100 + torch.arange(len(rows)), item, length)
    ptr, lengths = batch.ptr.tolist(), batch.lengths.tolist()
    nodes, relations = batch.nodes.tolist(), batch.relations.tolist()
    assert (len(ptr), ptr[0], ptr[-1]) == (len(rows) * width + 1, 0, len(nodes))

    paths = [[[] for _ in row] for row in rows]
    for event in range(len(rows) * width):
        row, position = divmod(event, width)
        for path in range(ptr[event], ptr[event + 1]):
            size = lengths[path]
            assert (nodes[path][0], relations[path][0]) == (100 + row, INTERACTS)
            assert set(nodes[path][size:]) <= {-1}
            assert set(relations[path][size - 1 :]) == {NO_RELATION}
            found = tuple(nodes[path][1:size]), tuple(relations[path][1 : size - 1])
            paths[row][position].append(found)
    return paths


def direct(item):
    return (item,), ()


def brute_force(twin, earlier, item, max_hops):
    return {
        ((source, *(tail for _, tail, _ in path)), tuple(key for _, _, key in path))
        for source in set(earlier) - {item}
        for path in nx.all_simple_edge_paths(twin, source, item, cutoff=max_hops - 1)
    }


@both_modes
@pytest.mark.parametrize(("max_hops", "num_paths"), [(3, 1), (4, 2), (5, 3), (6, None)])
def test_paths_are_real_simple_causal_distinct_and_few(random_graph, training, max_hops, num_paths):
    facts, twin = random_graph(max_hops, items=12, entities=6, edges=8)
    rows = [torch.randint(12, (length,)).tolist() for length in (9, 1, 0, 5, 9, 9)]
    sampler, joined = PathSampler(facts, num_paths, max_hops, num_walks=4).train(training), 0
    for row, events in zip(rows, draw(sampler, rows), strict=True):
        for position, paths in enumerate(events):
            assert 1 <= len(paths) == len(set(paths)) <= (num_paths or len(paths))
            if paths == [direct(row[position])]:
                continue
            joined += 1
            for nodes, relations in paths:
                assert nodes[0] in row[:position]
                assert nodes[-1] == row[position]
                assert 2 <= len(nodes) == len(set(nodes)) <= max_hops
                edges = zip(nodes[:-1], nodes[1:], relations, strict=True)
                assert all(twin.has_edge(*edge) for edge in edges)
    assert joined >= 5


@pytest.mark.parametrize(
    ("max_hops", "bipartite", "seed"),
    [(3, False, 0), (4, False, 1), (5, False, 2), (3, True, 0), (4, True, 3), (5, True, 0)],
)
def test_many_draws_find_exactly_the_simple_paths(random_graph, max_hops, bipartite, seed):
    facts, twin = random_graph(seed, entities=3, edges=3 if bipartite else 2, bipartite=bipartite)
    history = [2, 4, 0, 3, 2, 1]
    sampler = PathSampler(facts, num_paths=None, max_hops=max_hops, num_walks=6)
    drawn = draw(sampler, [history] * (200 if max_hops == 3 else 600))
    found = [
        {path for row in drawn for path in row[position]} - {direct(item)}
        for position, item in enumerate(history)
    ]
    expected = [brute_force(twin, history[:n], item, max_hops) for n, item in enumerate(history)]
    assert found == expected
    longest = max(len(nodes) for paths in expected for nodes, _ in paths)
    assert longest == (3 if bipartite and max_hops == 4 else max_hops)


@both_modes
def test_rare_nodes_are_preferred(make_graph, training):
    genre, studio, director = range(6, 9)
    pairs = [(item, entity) for entity, size in enumerate([6, 4, 2]) for item in range(size)]
    facts, _ = make_graph(6, 3, {("item", "has", "entity"): pairs})
    for num_paths, kept in enumerate([{director}, {director, studio}, {director, studio, genre}]):
        sampler = PathSampler(facts, num_paths + 1, max_hops=3, num_walks=32).train(training)
        assert {nodes[1] for nodes, _ in draw(sampler, [[0, 1]])[0][1]} == kept


@both_modes
def test_an_event_that_no_path_reaches_gets_the_direct_one(make_graph, training):
    facts, _ = make_graph(5, 2, {("item", "has", "entity"): [(0, 0), (1, 0), (2, 1)]})
    rows = [[0, 0, 3, 4, 2, 1], [1]]
    assert draw(PathSampler(facts).train(training), rows) == [
        [[direct(0)], [direct(0)], [direct(3)], [direct(4)], [direct(2)], [((0, 5, 1), (2, 3))]],
        [[direct(1)]],
    ]
    bare = PathSampler(make_graph(5, 0, {})[0]).train(training)
    assert draw(bare, rows) == [[[direct(item)] for item in row] for row in rows]


def test_serving_takes_the_nearest_earlier_event_and_training_any(make_graph):
    facts, _ = make_graph(4, 1, {("item", "has", "entity"): [(item, 0) for item in range(4)]})
    sampler, rows = PathSampler(facts, num_paths=1, num_walks=1), [[2, 0, 1, 3]] * 600
    sources = torch.tensor([row[3][0][0][0] for row in draw(sampler, rows)])
    assert sources.bincount().tolist() == pytest.approx([200] * 3, abs=50)
    assert draw(sampler.eval(), rows[:1])[0][3] == [((1, 4, 3), (2, 3))]


@both_modes
def test_later_events_change_no_path(random_graph, training):
    sampler = PathSampler(random_graph(0, 12, 6, 8)[0], max_hops=4).train(training)
    past, futures, drawn = torch.randint(12, (8, 5)), torch.randint(12, (2, 8, 4)), []
    for future in futures:
        torch.manual_seed(1)
        drawn.append(draw(sampler, torch.cat([past, future], dim=1).tolist()))
    assert [row[:5] for row in drawn[0]] == [row[:5] for row in drawn[1]]
    assert drawn[0] != drawn[1]


def test_served_paths_depend_on_the_history_and_the_stored_walks_alone(random_graph):
    facts, _ = random_graph(0, 12, 6, 8)
    rows, state = [torch.randint(12, (n,)).tolist() for n in (3, 9, 6)], torch.get_rng_state()
    sampler, other = (PathSampler(facts, max_hops=4, seed=seed).eval() for seed in (0, 1))
    together = draw(sampler, rows)
    assert together == [draw(sampler, [row])[0] for row in rows]
    assert together != draw(other, rows)
    other.load_state_dict(sampler.state_dict())
    assert together == draw(other, rows)
    assert torch.equal(torch.get_rng_state(), state)


@both_modes
def test_a_hub_costs_nothing(hub_graph, count_work, training):
    inputs, costs = (torch.arange(4), torch.randint(20, (4, 10)), torch.full((4,), 10)), []
    for degree in (20, 2000):
        sampler = PathSampler(hub_graph(degree), max_hops=5).train(training)
        with count_work() as work:
            sampler(*inputs)
        costs.append(work)
    assert costs[1].operations == costs[0].operations
    assert costs[1].elements < 1.1 * costs[0].elements


def test_a_larger_batch_takes_no_more_operations(random_graph, count_work):
    sampler, operations = PathSampler(random_graph(0)[0]), []
    for size in (2, 30):
        inputs = torch.arange(size), torch.randint(5, (size, size)), torch.full((size,), size)
        with count_work() as work:
            sampler(*inputs)
        operations.append(work.operations)
    assert operations[0] == operations[1]


def test_too_few_hops_is_an_error(random_graph):
    with pytest.raises(ValueError, match="at least 3"):
        PathSampler(random_graph(0)[0], max_hops=2)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_served_paths_are_the_same_on_cuda(random_graph):
    sampler = PathSampler(random_graph(0, 12, 6, 8)[0], max_hops=5).eval()
    inputs = torch.arange(3), torch.randint(12, (3, 9)), torch.tensor([9, 1, 4])
    expected = vars(sampler(*inputs))
    found = vars(sampler.cuda()(*(x.cuda() for x in inputs)))
    torch.testing.assert_close(found, expected, check_device=False)


@pytest.mark.parametrize("training", [True, False])
def test_with_fixed_shapes_it_needs_no_value_and_stays_on_its_device(
    random_graph, monkeypatch, training
):
    monkeypatch.setattr(walks, "NATIVE", False)  # torch-cluster knows no tensors without data.
    sampler = PathSampler(random_graph(0)[0], max_hops=4).train(training).to("meta")
    item = torch.empty(3, 5, dtype=torch.int64, device="meta")
    with fixed_shapes():
        paths = sampler(item[:, 0], item, item[:, 0])
    assert {part.device.type for part in vars(paths).values()} == {"meta"}
    assert paths.nodes.shape == (3 * 5 * sampler.num_paths, 5)
