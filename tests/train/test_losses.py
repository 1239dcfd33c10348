import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from hsrec_geo.train.losses import bce_loss, bpr_loss, softmax_loss


@pytest.fixture
def contest():
    positive, negative = torch.randn(2, 3).double(), torch.randn(2, 3, 5).double()
    ignore = torch.rand(2, 3, 5) < 0.4
    ignore[0, 0], ignore[0, 1] = True, False
    return positive.requires_grad_(), negative.requires_grad_(), ignore


def test_bce_agrees_with_torch(contest):
    positive, negative, ignore = contest
    scores, label = torch.cat([positive.unsqueeze(2), negative], dim=2), torch.eye(6)[0].double()
    weight = F.pad(~ignore, (1, 0), value=True).double()
    each = F.binary_cross_entropy_with_logits(
        scores, label.expand(2, 3, 6), weight, reduction="none"
    )
    assert_close(bce_loss(*contest), each.sum(2))


def test_bpr_agrees_with_torch(contest):
    positive, negative, ignore = contest
    each = -F.logsigmoid(positive.unsqueeze(2) - negative)
    assert_close(bpr_loss(*contest), each.masked_fill(ignore, 0).mean(2))


@pytest.mark.parametrize("scale", [1, 300])
def test_softmax_agrees_with_torch_in_values_and_gradients(contest, scale):
    positive, negative, ignore = contest
    logits = torch.cat([positive.unsqueeze(2), negative.masked_fill(ignore, -torch.inf)], dim=2)
    expected = F.cross_entropy(
        logits.flatten(0, 1) * scale, torch.zeros(6).long(), reduction="none"
    )
    found = softmax_loss(positive * scale, negative * scale, ignore).flatten()
    assert_close(found, expected)
    assert_close(*(torch.autograd.grad(x.sum(), contest[:2]) for x in (found, expected)))


def test_softmax_passes_gradcheck(contest):
    assert torch.autograd.gradcheck(softmax_loss, contest)


@pytest.mark.parametrize("loss", [bce_loss, bpr_loss, softmax_loss])
def test_extreme_scores_stay_finite(loss):
    positive = torch.tensor([-1e4, 1e4, 0.0], requires_grad=True)
    negative = torch.tensor([[1e4, 0], [-1e4, 0], [1e4, 1e4]], requires_grad=True)
    value = loss(positive, negative, torch.tensor([[False] * 2, [False] * 2, [True] * 2]))
    value.sum().backward()
    assert all(x.isfinite().all() for x in (value, positive.grad, negative.grad))
    assert not negative.grad[2].any()
