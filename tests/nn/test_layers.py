"""What holds for every layer."""

import copy

import pytest
import torch
from torch.testing import assert_close
from torch.utils._pytree import tree_leaves, tree_map_only

from hsrec_geo import nn

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
TIME = torch.tensor([[0, 2, 8], [5, 5, 6]]) * 10**9
TIMED, LAST = torch.tensor([True, False]), torch.tensor([2, 1])
ITEM = torch.tensor([[0, 1, 0], [2, 1, 1]])
LINKS = torch.tensor([[3, 4], [3, -1], [4, 5]])
EDGES = torch.tensor([[0, 1, 2, 2], [1, 0, 0, 1]])
randn = torch.randn


class ScoredPaths(torch.nn.Module):
    """`CandidatePaths` returns a profile, so it is tested through the scores of that."""

    def __init__(self):
        super().__init__()
        self.layer = nn.CandidatePaths(4, 2, 6)

    def reset_parameters(self):
        self.layer.reset_parameters()

    def forward(self, query, item, links, rarity, decay):
        profile = self.layer(query, item, links[item], links[item] % 2, rarity, decay, decay)
        shared = self.layer.keys(torch.arange(3, device=item.device), links)
        return profile.score(shared), profile.score(shared[item].unsqueeze(2))


LAYERS = {
    "AdditiveAttention": lambda: (nn.AdditiveAttention(4, 3), randn(2, 3, 4), randn(2, 3, 4)),
    "Gates": lambda: (nn.Gates(4, 2, 8), randn(2, 3, 4), randn(2, 2)),
    "WaitEncoder": lambda: (nn.WaitEncoder(4), randn(2, 3, 4), ITEM),
    "AttentionBlock": lambda: (nn.AttentionBlock(4, 2), randn(2, 3, 4)),
    "AttentionScorePooling": lambda: (nn.AttentionScorePooling(3), randn(2, 3, 4)),
    "ByteDropout": lambda: (nn.ByteDropout(0.5), randn(3)),
    "CandidatePaths": lambda: (
        ScoredPaths(),
        randn(2, 3, 4),
        ITEM,
        LINKS,
        randn(6),
        randn(2, 3, 3),
    ),
    "CausalAttention": lambda: (nn.CausalAttention(4, 2, 2), randn(2, 3, 4), LAST),
    "ConcatFusion": lambda: (nn.ConcatFusion(4, 2, "tanh"), randn(3, 4), randn(3, 2)),
    "FeatureEncoder": lambda: (nn.FeatureEncoder(randn(9, 3), 4), randn(2, 3)),
    "InteractionEncoder": lambda: (nn.InteractionEncoder(4, 1, max_length=3), randn(2, 3, 4)),
    "IntervalAttention": lambda: (nn.IntervalAttention(4, 3, 2, 1, 2), randn(2, 3, 4), TIME, TIMED),
    "ItemEncoder": lambda: (nn.ItemEncoder(4), randn(3, 4), randn(6, 4), LINKS),
    "LightPropagation": lambda: (nn.LightPropagation(2), randn(3, 4), EDGES),
    "MaxScorePooling": lambda: (nn.MaxScorePooling(), randn(2, 3, 4)),
    "PathEncoder": lambda: (nn.PathEncoder(3, 1, 3, 3), randn(2, 3, 3), ITEM, LAST + 1),
    "PathPooling": lambda: (nn.PathPooling(4), randn(5, 4), torch.tensor([0, 2, 2, 5])),
    "RGCN": lambda: (nn.RGCN(4, 2, 2), randn(3, 4), EDGES, torch.tensor([0, 1, 1, 0])),
    "RecencyDecay": lambda: (nn.RecencyDecay(3), TIME, TIMED, ITEM),
    "ResidualFusion": lambda: (nn.ResidualFusion(4, 2), randn(3, 4), randn(3, 2)),
    "Table": lambda: (nn.Table(3, 4), ITEM),
    "TimeGapEmbedding": lambda: (nn.TimeGapEmbedding(2), TIME, TIMED),
}


@pytest.fixture(params=LAYERS)
def case(request, randomise):
    layer, *inputs = LAYERS[request.param]()
    return randomise(layer, 0.2).eval(), tuple(inputs)


def converted(inputs, dtype):
    return tuple(x.to(dtype) if x.is_floating_point() else x for x in inputs)


def test_every_layer_is_listed():
    classes = {name for name in nn.__all__ if isinstance(getattr(nn, name), type)}
    assert classes - {"PathProfile"} == set(LAYERS)


def test_gradcheck(case):
    layer, inputs = case[0].double(), converted(case[1], torch.float64)
    weights = dict(layer.named_parameters())

    def call(*values):
        given = dict(zip(weights, values[len(inputs) :], strict=True))
        return torch.func.functional_call(layer, given, values[: len(inputs)])

    leaves = [
        x.detach().requires_grad_(x.is_floating_point()) for x in (*inputs, *weights.values())
    ]
    assert torch.autograd.gradcheck(call, leaves, fast_mode=True)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-5), (torch.bfloat16, 0.1)])
def test_any_dtype(case, dtype, tolerance):
    layer, inputs = case
    expected, found = layer(*inputs), layer.to(dtype)(*converted(inputs, dtype))
    assert {x.dtype for x in tree_leaves(found)} == {dtype}
    assert_close(found, expected, atol=tolerance, rtol=tolerance, check_dtype=False)


@pytest.mark.parametrize(
    ("device", "backend"),
    [("cpu", "aot_eager"), pytest.param("cuda", "inductor", marks=needs_cuda)],
)
def test_compiled_it_gives_the_same(case, device, backend):
    layer, inputs = case
    expected = layer(*inputs)
    torch.compiler.reset()
    compiled = torch.compile(layer.to(device), backend=backend)
    found = compiled(*(x.to(device) for x in inputs))
    assert_close(
        tree_map_only(torch.Tensor, torch.Tensor.cpu, found), expected, atol=1e-4, rtol=1e-4
    )


def test_reset_parameters_forgets_all_that_was_learned(case):
    layer = case[0]
    other = copy.deepcopy(layer)
    for parameter in other.parameters():
        parameter.data.fill_(torch.nan)
    for module in (layer, other):
        torch.manual_seed(1)
        module.reset_parameters()
    assert_close(other.state_dict(), layer.state_dict())
