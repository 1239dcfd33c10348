import pytest
import torch

from hsrec_geo.loader import NegativeSampler


@pytest.fixture
def sampler(histories_of):
    """Of nine items, 0, 4 and 8 have no event, and user 1 has only viewed item 7."""
    rows = [[1] * 60 + [2] * 9, [3, 7, 5, 5], [], [6, 2]]
    targets = [[item != 7 for item in row] for row in rows]
    return NegativeSampler(histories_of(rows, targets=targets), 9)


def test_uniform_draws_cover_the_items_with_events_alike(sampler):
    counts = sampler.uniform(60, 100).flatten().bincount(minlength=9)
    assert counts.tolist() == pytest.approx([0, 1000, 1000, 1000, 0, 1000, 1000, 1000, 0], rel=0.1)


@pytest.mark.parametrize(("draws", "rounds"), [(4, 1500), (50, 50)])
def test_shared_weights_are_unbiased(sampler, draws, rounds):
    total = torch.zeros(9)
    for _ in range(rounds):
        items, log_weight = sampler.shared(draws)
        assert len(set(items.tolist())) == len(items) <= draws
        total[items] += log_weight.exp()
    assert (total / rounds).tolist() == pytest.approx([0, 1, 1, 1, 0, 1, 1, 1, 0], rel=0.15)


def test_chose_knows_each_users_targets(sampler):
    chosen = sampler.chose(torch.arange(4).unsqueeze(1), torch.arange(9))
    assert [row.nonzero().flatten().tolist() for row in chosen] == [[1, 2], [3, 5], [], [2, 6]]
