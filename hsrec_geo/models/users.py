"""Vectors of users who are known by their ids."""

import copy
from typing import Any, TypeVar

import torch
from torch import Tensor

from hsrec_geo.loader import Batch
from hsrec_geo.nn import Table
from hsrec_geo.nn.shapes import shapes_are_fixed

M = TypeVar("M", bound=torch.nn.Module)


def user_rows(table: Table, known: Tensor, user: Tensor) -> Tensor:
    """Each user's vector. Whoever is not `known` from training gets the mean of those who are."""
    row = user.clamp(0, len(known) - 1)
    if table.training:
        return table(row)
    own = known[row] & (row == user)
    if not shapes_are_fixed() and own.all():
        return table(row)
    return torch.where(own.unsqueeze(1), table(row), table.weight[known].mean(0).nan_to_num())


def without_vectors(model: M, users: Tensor) -> M:
    """A copy of a model in which these users are unknown, or itself if it knows no user by id."""

    def owners(root: torch.nn.Module) -> list[Any]:
        return [part for part in root.modules() if len(getattr(part, "known_users", ())) > 1]

    model = copy.deepcopy(model) if owners(model) else model
    for part in owners(model):
        rows = users[users < len(part.known_users)]
        part.users.weight.detach()[rows] = 0
        part.known_users[rows] = False
    return model


def at_each_query(vectors: Tensor, batch: Batch) -> Tensor:
    """One vector a row ``[B, C]``, at all the positions that the batch asks for: ``[B, Q, C]``."""
    return vectors.unsqueeze(1).expand(-1, batch.item.size(1) if batch.last is None else 1, -1)
