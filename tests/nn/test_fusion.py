import pytest
import torch
from torch.testing import assert_close

from hsrec_geo.nn import ConcatFusion, ResidualFusion


@pytest.mark.parametrize("layer", [ConcatFusion, ResidualFusion])
def test_starts_as_the_sequence_interest(layer):
    sequence = torch.randn(2, 3, 4)
    assert_close(layer(4, 2)(sequence, torch.randn(2, 3, 2)), sequence)


@pytest.mark.parametrize(
    ("name", "function"), [("identity", torch.clone), ("tanh", torch.tanh), ("relu", torch.relu)]
)
def test_concat_follows_its_formula(randomise, name, function):
    fusion = randomise(ConcatFusion(4, 2, name))
    sequence, graph = torch.randn(3, 4), torch.randn(3, 2)
    weight, bias = fusion.linear.weight, fusion.linear.bias
    expected = function(sequence @ weight[:, :4].T + graph @ weight[:, 4:].T + bias)
    assert_close(fusion(sequence, graph), expected)


def test_residual_follows_its_formula():
    fusion = ResidualFusion(2, 1)
    fusion.linear.weight.data = torch.tensor([[2.0], [-1.0]])
    assert fusion(torch.tensor([1.0, 1.0]), torch.tensor([3.0])).tolist() == [7, -2]
