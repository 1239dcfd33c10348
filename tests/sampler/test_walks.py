import pytest
import torch

from hsrec_geo.sampler import NO_RELATION, random_walks

pytestmark = pytest.mark.usefixtures("backend")


def test_walks_follow_edges(random_graph):
    facts, twin = random_graph(0)
    start = torch.arange(facts.num_nodes).repeat(20)
    nodes, relations = random_walks(facts, start, 3)
    for here, walk, steps in zip(start.tolist(), nodes.tolist(), relations.tolist(), strict=True):
        if twin.degree(here):
            assert all(twin.has_edge(*e) for e in zip([here, *walk], walk, steps, strict=False))
        else:
            assert (walk, steps) == ([-1] * 3, [NO_RELATION] * 3)


def test_each_edge_is_as_likely_as_any_other_at_every_hop(make_graph):
    pairs = [(item, entity) for item in range(3) for entity in range(3)]
    facts, _ = make_graph(3, 3, {("item", "has", "entity"): pairs})
    nodes, _ = random_walks(facts, torch.zeros(9000, dtype=torch.int64), 2)
    counts = ((nodes[:, 0] - 3) * 3 + nodes[:, 1]).bincount()
    assert counts.tolist() == pytest.approx([1000] * 9, abs=130)


def test_a_generator_alone_decides_the_walks(random_graph):
    facts, start, state = random_graph(0)[0], torch.arange(4).repeat(9), torch.get_rng_state()
    first, again, other = (
        random_walks(facts, start, 2, torch.Generator().manual_seed(seed))[0] for seed in (1, 1, 2)
    )
    assert first.equal(again)
    assert not first.equal(other)
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize("dtype", [torch.int32, torch.int64])
def test_starts_may_be_strided_or_narrow(make_graph, dtype):
    facts, _ = make_graph(4, 4, {("item", "has", "entity"): [(n, n) for n in range(4)]})
    assert random_walks(facts, torch.arange(4, dtype=dtype)[::2], 2)[0].tolist() == [[4, 0], [6, 2]]


def test_nothing_to_walk(random_graph, make_graph):
    facts, _ = random_graph(0)
    assert random_walks(facts, torch.arange(2), 0)[0].shape == (2, 0)
    assert random_walks(facts, torch.arange(0), 2)[0].shape == (0, 2)
    assert random_walks(make_graph(2, 0, {})[0], torch.arange(2), 1)[0].tolist() == [[-1], [-1]]


@pytest.mark.parametrize("node", [-1, 9])
def test_a_start_outside_the_graph_is_an_error(random_graph, node):
    with pytest.raises(IndexError, match="9 nodes"):
        random_walks(random_graph(0, items=5, entities=4)[0], torch.tensor([0, node]), 1)
