import itertools
import math

import pytest
import torch
from torch.testing import assert_close

from hsrec_geo.nn import RecencyDecay, TimeGapEmbedding
from hsrec_geo.nn.recency import UNKNOWN, time_bucket

SECOND = 10**9
TIME = (1_700_000_000 + torch.tensor([[0, 0, 1, 6, 100], [0, 2, 50, 50, 86_400]])) * SECOND


def test_buckets_grow_with_the_logarithm_of_the_span():
    seconds = torch.tensor([0, 1, 2, 4, 6, 8, 3600, 86_400, 9 * 10**9])
    buckets = time_bucket(seconds * SECOND, torch.tensor(True))
    assert buckets.tolist() == [0, 1, 2, 3, 3, 4, 12, 17, UNKNOWN - 1]


def test_gaps_are_exact_to_the_second_and_unknown_without_a_time_before():
    layer = TimeGapEmbedding(3)
    buckets = torch.tensor([[UNKNOWN, 0, 1, 3, 7], [UNKNOWN] * 5])
    assert torch.equal(layer(TIME, torch.tensor([True, False])), layer.gaps.weight[buckets])


def test_decay_starts_as_one_over_the_distance():
    decay = RecencyDecay()(TIME[:1, :3], torch.tensor([True]), torch.zeros(1, 3).long())
    assert_close(decay, torch.tensor([[[1, 1 / 2, 1 / 3], [0, 1, 1 / 2], [0, 0, 1]]]))


def test_decay_follows_its_formula(randomise):
    layer = randomise(RecencyDecay(3), std=0.1).requires_grad_(False)
    timed, kind = torch.tensor([True, False]), torch.randint(3, (2, 5))
    decay = layer(TIME, timed, kind)
    for row, event, query in itertools.product(range(2), range(5), range(5)):
        expected, steps = 0, query - event + 1
        if steps > 0:
            seconds = int(TIME[row, query] - TIME[row, event]) // SECOND
            learned = (
                layer.by_distance[round(2 * math.log2(steps))]
                + layer.by_time[seconds.bit_length() if timed[row] else UNKNOWN]
                + layer.by_kind[kind[row, event]]
            )
            expected = math.exp(layer.PACE * learned) / steps
        assert float(decay[row, event, query]) == pytest.approx(expected, rel=1e-5)


def test_last_equals_the_full_computation(randomise):
    layer = randomise(RecencyDecay(3))
    time = torch.randint(10**6 * SECOND, (2, 300)).cumsum(1)
    inputs, last = (time, torch.tensor([True, True]), torch.randint(3, (2, 300))), [299, 1]
    assert_close(layer(*inputs, torch.tensor(last))[..., 0], layer(*inputs)[[0, 1], :, last])
