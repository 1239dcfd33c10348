"""Sums over ragged lists of rows."""

import torch.nn.functional as F
from torch import Tensor


def sum_rows(table: Tensor, index: Tensor, keep: Tensor) -> Tensor:
    """For each list in `index` ``[N, K]``, the sum of those rows of `table` that `keep` marks."""
    count = keep.sum(1)
    return F.embedding_bag(index[keep], table, count.cumsum(0) - count, mode="sum")
