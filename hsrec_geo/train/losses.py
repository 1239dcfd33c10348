"""Losses on scores. Each returns one value for each predicted event."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor


def bce_loss(positive: Tensor, negative: Tensor, ignore: Tensor) -> Tensor:
    r""":math:`-\log \sigma(s^+) - \sum \log(1 - \sigma(s^-))` (HSRec, equation 18).

    Args:
        positive: ``[*]``, the score of the true item.
        negative: ``[*, N]``, the scores of the others.
        ignore: ``[*, N]``, those of the others that do not count.
    """
    return F.softplus(-positive) + (F.softplus(negative) * ~ignore).sum(-1)


def bpr_loss(positive: Tensor, negative: Tensor, ignore: Tensor) -> Tensor:
    r"""The mean of :math:`-\log \sigma(s^+ - s^-)`. Arguments are those of `bce_loss`."""
    return (F.softplus(negative - positive.unsqueeze(-1)) * ~ignore).mean(-1)


def softmax_loss(positive: Tensor, negative: Tensor, ignore: Tensor) -> Tensor:
    r""":math:`-\log (e^{s^+} / (e^{s^+} + \sum e^{s^-}))`. Arguments are those of `bce_loss`."""
    return F.softplus(_MaskedLogSumExp.apply(negative, ignore) - positive)


class _MaskedLogSumExp(torch.autograd.Function):
    """`logsumexp` of the last axis less some entries, in half of autograd's passes over memory."""

    @staticmethod
    def forward(ctx: Any, scores: Tensor, ignore: Tensor) -> Tensor:
        scores = torch.where(ignore, -1e30, scores)
        best = scores.amax(-1)
        share = torch.softmax(scores, -1, out=scores) if scores.is_cpu else scores.softmax(-1)
        ctx.save_for_backward(share)
        return best - share.amax(-1).log()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return ctx.saved_tensors[0] * gradients[0].unsqueeze(-1), None
