import math

import torch
from torch.testing import assert_close

from hsrec_geo.nn import PathPooling


def test_pools_by_a_softmax_within_each_event():
    pooling = PathPooling(2)
    pooling.score.weight.data = torch.tensor([[math.log(3), 0.0]])
    paths = torch.tensor([[1.0, 4.0], [0.0, 8.0], [5.0, 6.0]])
    pooled, weight = pooling(paths, torch.tensor([0, 0, 2, 2, 3, 3]))
    assert_close(weight, torch.tensor([0.75, 0.25, 1.0]))
    assert_close(pooled, torch.tensor([[0, 0], [0.75, 5], [0, 0], [5, 6], [0, 0]]))


def test_gradient_is_right_with_empty_events():
    pooling, ptr = PathPooling(3).double(), torch.tensor([0, 3, 3, 4, 4])
    paths = torch.randn(4, 3).double().requires_grad_()
    assert torch.autograd.gradcheck(lambda paths: pooling(paths, ptr)[0], paths)
