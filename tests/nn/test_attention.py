import math

import pytest
import torch
from torch.testing import assert_close

from hsrec_geo.nn import AttentionBlock, CausalAttention, InteractionEncoder, attention_entropy


def slow_block(block, x, slopes):
    """One sequence ``[L, C]``, a position and a head at a time."""
    query, key, value = block.query_key_value(block.attention_norm(x)).chunk(3, dim=1)
    size = x.size(1) // len(slopes)
    mixed = torch.zeros_like(x)
    for head, slope in enumerate(slopes):
        part = slice(head * size, (head + 1) * size)
        for i in range(len(x)):
            logits = [
                query[i, part] @ key[j, part] / math.sqrt(size) - slope * math.log(1 + i - j)
                for j in range(i + 1)
            ]
            mixed[i, part] = torch.stack(logits).softmax(0) @ value[: i + 1, part]
    x = x + block.output(mixed)
    return x + block.feed_forward(x)


@pytest.mark.parametrize("heads", [1, 2])
def test_block_follows_its_formula(randomise, heads):
    block, x = randomise(AttentionBlock(6, heads)), torch.randn(2, 5, 6)
    assert_close(block(x), torch.stack([slow_block(block, row, [0] * heads) for row in x]))


@pytest.mark.parametrize("layer", [CausalAttention, InteractionEncoder])
@pytest.mark.parametrize(
    ("max_length", "slopes"), [(7, [0]), (7, [0, 0]), (None, [1]), (None, [1.5, 0.5])]
)
def test_stack_follows_its_formula(randomise, layer, max_length, slopes):
    stack = randomise(layer(6, layers=2, heads=len(slopes), max_length=max_length)).double()
    x = torch.randn(5, 6).double()
    expected = x + stack.positions.weight[:5] if max_length else x
    for block in stack.blocks:
        expected = slow_block(block, expected, slopes)
    assert_close(stack(x.unsqueeze(0))[0], stack.norm(expected), atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize("max_length", [None, 5])
@pytest.mark.parametrize(("layers", "heads"), [(1, 1), (1, 3), (2, 2)])
def test_last_equals_the_full_computation(randomise, max_length, layers, heads):
    stack = randomise(CausalAttention(6, layers, heads, max_length=max_length)).double()
    x, last = torch.randn(4, 5, 6).double().requires_grad_(), torch.tensor([0, 4, 2, 2])
    short, full = stack(x, last), stack(x)[torch.arange(4), last].unsqueeze(1)
    assert_close(short, full)

    inputs, direction = [x, *stack.parameters()], torch.randn_like(full)
    assert_close(*(torch.autograd.grad(output, inputs, direction) for output in (short, full)))


@pytest.mark.parametrize("max_length", [None, 5])
def test_later_tokens_change_nothing(randomise, max_length):
    stack, x = randomise(CausalAttention(6, 2, 2, max_length=max_length)), torch.randn(3, 5, 6)
    other = torch.cat([x[:, :3], torch.randn(3, 2, 6)], dim=1)
    assert_close(stack(other)[:, :3], stack(x)[:, :3])
    assert not torch.allclose(stack(other)[:, 3], stack(x)[:, 3])


def test_dropout_acts_only_in_training():
    stack, x = CausalAttention(8, dropout=0.5), torch.randn(2, 3, 8)
    assert not torch.equal(stack(x), stack(x))
    assert torch.equal(stack.eval()(x), stack(x))


@pytest.mark.parametrize("max_length", [None, 5])
def test_the_weights_on_request_are_those_that_mix_the_values(randomise, max_length):
    layer, x = randomise(CausalAttention(6, 1, 2, max_length=max_length)), torch.randn(2, 5, 6)
    output, (weights,) = layer(x, return_attention_weights=True)
    x, (block,) = x if max_length is None else x + layer.positions.weight, layer.blocks
    mixed = (weights @ block.project(x)[2]).transpose(1, 2).flatten(2)
    torch.testing.assert_close(output, layer.norm(block.finish(x, mixed)))


def test_entropy_is_that_of_each_row_as_a_mean_of_the_heads():
    weights = torch.tensor([[[[1.0, 0], [0.5, 0.5]], [[1, 0], [0, 1]]]], requires_grad=True)
    entropy = attention_entropy(weights)
    assert entropy[0].tolist() == pytest.approx([0, 0.6931 / 2], abs=1e-4)
    assert torch.autograd.grad(entropy.sum(), weights)[0].isfinite().all()
