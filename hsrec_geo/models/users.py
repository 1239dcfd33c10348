"""Vectors of users who are known by their ids."""

import torch
from torch import Tensor

from hsrec_geo.loader import Batch
from hsrec_geo.nn import Table


def user_rows(table: Table, known: Tensor, user: Tensor) -> Tensor:
    """Each user's vector. Whoever is not `known` from training gets the mean of those who are."""
    row = user.clamp(0, len(known) - 1)
    if table.training:
        return table(row)
    own = known[row] & (row == user)
    if own.all():
        return table(row)
    return torch.where(own.unsqueeze(1), table(row), table.weight[known].mean(0))


def at_each_query(vectors: Tensor, batch: Batch) -> Tensor:
    """One vector a row ``[B, C]``, at all the positions that the batch asks for: ``[B, Q, C]``."""
    return vectors.unsqueeze(1).expand(-1, batch.item.size(1) if batch.last is None else 1, -1)
