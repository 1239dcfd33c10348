import itertools

import pytest
import torch
from torch.testing import assert_close

from hsrec_geo.nn import CandidatePaths

ROWS, LENGTH, ITEMS, NODES, RELATIONS = 2, 4, 5, 9, 3


class Case:
    """Random histories, with repeats, over items with random lists of links."""

    def __init__(self, layer, queries, missing=0.3):
        self.layer = layer.double()
        self.links = torch.rand(ITEMS, NODES).argsort(1)[:, :4]
        self.links[torch.rand(ITEMS, 4) < missing] = -1
        self.relation = torch.randint(RELATIONS, (ITEMS, 4))
        self.rarity = torch.rand(NODES).double()
        self.item = torch.randint(ITEMS - 1, (ROWS, LENGTH))
        self.query = torch.randn(ROWS, queries, 3).double()
        self.decay, self.repeat_decay = torch.rand(2, ROWS, LENGTH, queries).double()

    def fast(self, candidates):
        links = self.links[self.item], self.relation[self.item], self.rarity
        profile = self.layer(self.query, self.item, *links, self.decay, self.repeat_decay)
        return profile.score(self.layer.keys(candidates, self.links[candidates]))

    def slow(self):
        layer, scores = self.layer, self.query.new_zeros(*self.query.shape[:2], ITEMS)
        gate, repeat_gate = layer.gate(self.query), layer.repeat_gate(self.query)[..., 0]
        weight = self.rarity * layer.gain.exp()
        for row, event, candidate in itertools.product(range(ROWS), range(LENGTH), range(ITEMS)):
            item = self.item[row, event]
            if item == candidate:
                scores[row, :, candidate] += repeat_gate[row] * self.repeat_decay[row, event]
                continue
            for node, relation in zip(self.links[item], self.relation[item], strict=True):
                if node >= 0 and node in self.links[candidate]:
                    worth = gate[row, :, relation] * self.decay[row, event] * weight[node]
                    scores[row, :, candidate] += worth
        return scores


@pytest.fixture
def layer(randomise):
    return randomise(CandidatePaths(3, RELATIONS, NODES))


@pytest.mark.parametrize("queries", [1, LENGTH])
@pytest.mark.parametrize("missing", [0, 0.3, 0.6, 1])
def test_every_way_of_scoring_agrees_with_a_loop(layer, queries, missing):
    case = Case(layer, queries, missing)
    expected = case.slow()
    assert_close(case.fast(torch.arange(ITEMS)), expected)
    for shared in ([3, 0, 3], [ITEMS - 1]):
        assert_close(case.fast(torch.tensor(shared)), expected[..., shared])
    each = torch.randint(ITEMS, (ROWS, queries, 7))
    assert_close(case.fast(each), expected.gather(2, each))


@pytest.mark.parametrize("shape", [(ITEMS,), (ROWS, LENGTH, ITEMS)])
def test_gradients_agree_with_a_loop(layer, shape):
    case, direction = Case(layer, LENGTH), torch.randn(ROWS, LENGTH, ITEMS).double()
    inputs = [x.requires_grad_() for x in (case.query, case.decay, case.repeat_decay)]
    inputs += layer.parameters()
    outputs = case.fast(torch.arange(ITEMS).expand(shape)), case.slow()
    assert_close(*(torch.autograd.grad(output, inputs, direction) for output in outputs))


def test_an_item_has_no_path_to_itself(layer):
    case = Case(layer, 1, missing=0)
    case.item[:], case.repeat_decay[:] = 2, 0
    scores = case.fast(torch.arange(ITEMS))
    assert scores[..., 2].abs().max() < 1e-12
    assert scores.abs().max() > 0.01


def test_starts_by_adding_nothing():
    assert not Case(CandidatePaths(3, RELATIONS, NODES), 1).fast(torch.arange(ITEMS)).any()
