import pytest
import torch
from torch.testing import assert_close

from hsrec_geo.nn import ByteDropout


@pytest.mark.parametrize("p", [0.1, 0.5, 0.95])
def test_drops_its_share_in_every_byte_of_a_word_and_keeps_the_mean(p):
    output = ByteDropout(p)(torch.ones(10_000, 8))
    assert (output == 0).float().mean(0).tolist() == pytest.approx([p] * 8, abs=0.02)
    assert output.unique().tolist() == pytest.approx([0, 256 / (256 - int(256 * p))])


def test_neighbours_are_dropped_independently():
    dropped = ByteDropout(0.5)(torch.ones(20_001)) == 0
    assert float((dropped[1:] & dropped[:-1]).float().mean()) == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize("shape", [(), (0, 3), (7,), (3, 5, 2)])
def test_gradient_passes_through_the_same_mask(shape):
    x = torch.ones(shape, dtype=torch.float64, requires_grad=True)
    output = ByteDropout(0.5)(x)
    output.sum().backward()
    assert_close(x.grad, output)


def test_does_nothing_in_evaluation_or_at_zero():
    x = torch.randn(50)
    assert torch.equal(ByteDropout(0.5).eval()(x), x)
    assert torch.equal(ByteDropout(0)(x), x)


@pytest.mark.parametrize("p", [-0.1, 1, 1.5])
def test_rejects_what_is_no_probability_below_one(p):
    with pytest.raises(ValueError, match="below 1"):
        ByteDropout(p)
