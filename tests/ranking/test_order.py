import math

import pytest
import torch

from hsrec_geo.ranking import EXCLUDED, ranks, top_k


def test_ties_count_against_the_target():
    scores = torch.tensor([[3, 1, 2, 0], [5, 5, 5, 5], [2, 3, 2, 1], [EXCLUDED, 9, -7, EXCLUDED]])
    assert ranks(scores, scores[:, 2]).tolist() == [2, 4, 3, 2]


def test_an_excluded_target_has_no_place_however_short_the_list():
    scores = torch.tensor([[EXCLUDED, 1.0]])
    assert ranks(scores, scores[:, 0]).tolist() == [math.inf]


@pytest.mark.parametrize("k", [1, 3, 100])
def test_top_k_gives_what_exists_in_order(k):
    scores = torch.randn(6, 7).masked_fill(torch.rand(6, 7) < 0.5, EXCLUDED)
    scores[2] = EXCLUDED
    expected = []
    for row, values in enumerate(scores.tolist()):
        best = sorted(((v, n) for n, v in enumerate(values) if v > EXCLUDED), reverse=True)[:k]
        expected += [(row, place, n, v) for place, (v, n) in enumerate(best, start=1)]
    assert list(zip(*(part.tolist() for part in top_k(scores, k)), strict=True)) == expected
