import math

import pytest
import torch

from hsrec_geo.nn import AttentionScorePooling, MaxScorePooling

SCORES = torch.tensor([[1.0, 4.0], [3.0, 0.0]])


def test_attention_weighs_by_score_and_by_lag():
    # The logits are 0.5 * score - lag: equal for the first candidate, 2 and -1 for the second.
    assert AttentionScorePooling(2)(SCORES).tolist() == pytest.approx([2, 4 / (1 + math.exp(-3))])


def test_max():
    assert MaxScorePooling()(SCORES).tolist() == [3, 4]
