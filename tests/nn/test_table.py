import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from hsrec_geo.nn import Table


@pytest.mark.parametrize("shape", [(), (0,), (9,), (2, 3, 4)])
def test_agrees_with_torch_in_values_and_gradients(shape):
    table, index, direction = Table(5, 3), torch.randint(5, shape), torch.randn(*shape, 3)
    outputs = table(index), F.embedding(index, table.weight)
    assert_close(*outputs)
    assert_close(*(torch.autograd.grad(output, table.weight, direction) for output in outputs))


def test_starts_with_the_given_spread():
    assert float(Table(100, 50, std=0.3).weight.detach().std()) == pytest.approx(0.3, rel=0.05)
