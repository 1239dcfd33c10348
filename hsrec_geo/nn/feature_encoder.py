"""Dense item features, such as embeddings of their titles."""

import torch
from torch import Tensor


class FeatureEncoder(torch.nn.Module):
    r"""Standardises features and projects them, starting from nothing.

    .. math:: \mathbf{W} \, \frac{\mathbf{x} - \boldsymbol{\mu}}{\boldsymbol{\sigma} \sqrt{D}}

    A row of zeros stands for an item without features, and gives zeros.

    Args:
        sample: ``[N, D]``, features from which the mean and the spread of each column are taken.
        channels: Size of the output.

    Shapes:
        - input: ``[*, D]``
        - output: ``[*, C]``
    """

    mean: Tensor
    scale: Tensor

    def __init__(self, sample: Tensor, channels: int) -> None:
        super().__init__()
        size, present = sample.size(1), sample[sample.any(1)]
        mean = present.mean(0).nan_to_num()
        spread = ((present - mean).square().mean(0).nan_to_num() * size).sqrt()
        self.register_buffer("mean", mean)
        self.register_buffer("scale", torch.where(spread > 1e-6 * mean.abs(), 1 / spread, 0))
        self.linear = torch.nn.Linear(size, channels, bias=False)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        torch.nn.init.zeros_(self.linear.weight)

    def forward(self, x: Tensor) -> Tensor:
        return self.linear((x - self.mean) * self.scale) * x.any(-1, keepdim=True)
