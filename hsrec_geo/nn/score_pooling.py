"""The aggregation layer of the entropy model (Yan, Yu and Yan, 2022)."""

import torch
from torch import Tensor


class AttentionScorePooling(torch.nn.Module):
    r"""Pools the scores that a candidate gets from several positions, trusting the high ones.

    .. math:: s = \sum_r \mathrm{softmax}_r(\tau s_r + b_r) \, s_r

    The formula is ours. Each :math:`b_r` starts at :math:`-r`, so the latest position counts most.

    Args:
        positions: Number of scores to pool.

    Shapes:
        - input: ``[*, R, N]``, the latest position first
        - output: ``[*, N]``; with `return_attention_weights`, also ``[*, R, N]``
    """

    def __init__(self, positions: int) -> None:
        super().__init__()
        self.sharpness = torch.nn.Parameter(torch.empty(1))
        self.bias = torch.nn.Parameter(torch.empty(positions, 1))
        self.reset_parameters()

    @torch.no_grad()
    def reset_parameters(self) -> None:
        self.sharpness.fill_(0.5)
        self.bias.copy_(-torch.arange(len(self.bias)).unsqueeze(1))

    def forward(
        self, scores: Tensor, return_attention_weights: bool = False
    ) -> Tensor | tuple[Tensor, Tensor]:
        weight = (self.sharpness * scores + self.bias).softmax(-2)
        pooled = (weight * scores).sum(-2)
        return (pooled, weight) if return_attention_weights else pooled


class MaxScorePooling(torch.nn.Module):
    r""":math:`s = \max_r s_r`. Shapes are those of `AttentionScorePooling`."""

    def reset_parameters(self) -> None:
        """There are none."""

    def forward(self, scores: Tensor) -> Tensor:
        return scores.amax(-2)
