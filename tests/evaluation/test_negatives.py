import itertools
from collections import Counter

import pytest
import torch

from hsrec_geo.evaluation import sample_negatives


@pytest.mark.parametrize("count", [0, 1, 8, 30, 100])
def test_negatives_are_distinct_untouched_and_as_many_as_exist(typed_shop, count):
    events, users = typed_shop.interactions, torch.randperm(30)[:20]
    drawn = sample_negatives(typed_shop.graph, users, count, seed=0)
    assert drawn.shape == (20, count)
    for user, row in zip(users, drawn.tolist(), strict=True):
        untouched = set(events.item.tolist()) - set(events.item[events.user == user].tolist())
        real = [item for item in row if item != -1]
        assert set(real) <= untouched
        assert len(set(real)) == len(real) == min(count, len(untouched))


def test_items_without_events_are_never_drawn(orders):
    data = orders("a b c", "b", items="abcxyz")
    drawn = sample_negatives(data.graph, torch.arange(2), 5, seed=0)
    assert [sorted(data.items.ids(row[row >= 0].numpy())) for row in drawn] == [[], ["a", "c"]]


def test_every_set_is_as_likely_as_any_other(orders):
    data = orders("a b c d e f g", "a d g")
    drawn = sample_negatives(data.graph, torch.ones(6000, dtype=torch.int64), 2, seed=0)
    counts = Counter(map(frozenset, drawn.tolist()))
    pairs = itertools.combinations(data.items.indices(list("bcef")).tolist(), 2)
    assert [counts[frozenset(pair)] for pair in pairs] == pytest.approx([1000] * 6, rel=0.1)


def test_the_seed_alone_decides(typed_shop):
    def draw(seed):
        return sample_negatives(typed_shop.graph, torch.arange(30), 5, seed)

    first = draw(3)
    state = torch.manual_seed(99).get_state()
    assert torch.equal(draw(3), first)
    assert not torch.equal(draw(4), first)
    assert torch.equal(torch.get_rng_state(), state)
