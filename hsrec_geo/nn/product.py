"""The scores of all queries for all items, the largest product of a training step."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
"""Whether the processor multiplies bfloat16 itself. Where it is emulated, it is slower."""

_FEWEST_SCORES, _QUERIES, _ITEMS = 2**19, 128, 32


def inner_products(queries: Tensor, items: Tensor) -> Tensor:
    """``queries @ items.T``, of ``[B, Q, C]`` and ``[N, C]``, for training.

    A large product is taken in bfloat16 if the processor has that.
    """
    if not (
        BFLOAT16 and queries.is_cpu and queries.shape[:2].numel() * len(items) >= _FEWEST_SCORES
    ):
        return queries @ items.T
    return _RoundedProduct.apply(queries, items)


class _RoundedProduct(torch.autograd.Function):
    """Padded, as oneDNN compiles a kernel for each new shape, which takes longer than it runs."""

    @staticmethod
    def forward(ctx: Any, queries: Tensor, items: Tensor) -> Tensor:
        rows = queries.flatten(0, 1)
        left = F.pad(rows.bfloat16(), (0, 0, 0, -len(rows) % _QUERIES))
        right = F.pad(items.bfloat16(), (0, 0, 0, -len(items) % _ITEMS))
        ctx.save_for_backward(left, right)
        scores = (left @ right.T)[: len(rows), : len(items)]
        return scores.unflatten(0, queries.shape[:2]).to(queries.dtype)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        (left, right), (gradient,) = ctx.saved_tensors, gradients
        rows, items = gradient.flatten(0, 1).shape
        padded = left.new_zeros(len(left), len(right))
        padded[:rows, :items] = gradient.flatten(0, 1)
        for_queries = (padded @ right)[:rows].unflatten(0, gradient.shape[:2])
        return for_queries.to(gradient.dtype), (left.T @ padded).T[:items].to(gradient.dtype)
