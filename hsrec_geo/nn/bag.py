"""Ragged lists of rows: their sums, and places within them."""

import torch
import torch.nn.functional as F
from torch import Tensor

from hsrec_geo.nn.shapes import shapes_are_fixed
from hsrec_geo.nn.table import has_sparse_gradient, lookup


def sum_rows(table: Tensor, index: Tensor, keep: Tensor) -> Tensor:
    """For each list in `index` ``[N, K]``, the sum of those rows of `table` that `keep` marks."""
    if not shapes_are_fixed():
        count, sparse = keep.sum(1), has_sparse_gradient(table)
        return F.embedding_bag(
            index[keep], table, count.cumsum(0) - count, mode="sum", sparse=sparse
        )

    # Padding is spread over the table, or its gradients, all zero, would queue up at one row.
    anywhere = torch.arange(index.numel(), device=index.device).view_as(index) % len(table)
    index, weight = torch.where(keep, index, anywhere), keep.to(table.dtype)
    if len(table) < index.size(1) * table.size(1):
        return weight.new_zeros(len(index), len(table)).scatter_add_(1, index, weight) @ table
    return (lookup(table, index) * weight.unsqueeze(2)).sum(1)


def add_rows_(table: Tensor, index: Tensor, rows: Tensor) -> Tensor:
    """`table.index_add_(0, index, rows)`, which is slow for rows of one number."""
    if table.size(1) == 1:
        return table.scatter_add_(0, index.unsqueeze(1), rows)
    return table.index_add_(0, index, rows)


def place_in_run(values: Tensor) -> Tensor:
    """0, 1, 2, ... within each run of equal values of a sorted tensor."""
    values = values.contiguous()
    return torch.arange(len(values), device=values.device) - torch.searchsorted(values, values)
