"""Dropout that is cheap on the CPU."""

import torch
import torch.nn.functional as F
from torch import Tensor


class ByteDropout(torch.nn.Module):
    """Dropout whose mask costs one random byte an element.

    On the CPU, drawing `torch.nn.Dropout`'s mask takes more than a third of a small attention
    block. Here one draw serves eight elements.

    Args:
        p: Probability of dropping an element, rounded down to a multiple of 1/256.
    """

    def __init__(self, p: float) -> None:
        super().__init__()
        if not 0 <= p < 1:
            raise ValueError(f"dropout must be at least 0 and below 1, not {p}")
        self.p = int(p * 256) / 256

    def reset_parameters(self) -> None:
        """There are none."""

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or self.p == 0:
            return x
        if not x.is_cpu or torch.compiler.is_compiling():
            return F.dropout(x, self.p)
        words = torch.empty(-(-x.numel() // 8), dtype=torch.int64).random_(-(2**63), None)
        noise = words.view(torch.uint8)[: x.numel()].view(x.shape)
        return x * noise.ge_(int(self.p * 256)).to(x.dtype).mul_(1 / (1 - self.p))

    def extra_repr(self) -> str:
        return f"p={self.p:.3f}"
