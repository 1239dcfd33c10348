"""Averaging gradients among processes.

DDP would send the whole of a table unless it is the weight of a `torch.nn.Embedding`. TorchRec and
FSDP divide a table among the processes, where ours are read at many places of one step.
"""

from collections.abc import Sequence

import torch
import torch.distributed as dist
from torch import Tensor

from hsrec_geo.nn.table import has_sparse_gradient


def average_gradients(weights: Sequence[Tensor]) -> None:
    """Gives every process the mean gradient. Of a large table, only the touched rows travel."""
    if dense := [weight for weight in weights if not has_sparse_gradient(weight)]:
        own = [torch.zeros_like(x) if x.grad is None else x.grad.to_dense() for x in dense]
        mean = _mean(torch.cat([gradient.flatten() for gradient in own]))
        for weight, gradient in zip(dense, mean.split([x.numel() for x in dense]), strict=True):
            weight.grad = gradient.view_as(weight)
    for table in filter(has_sparse_gradient, weights):
        table.grad = _mean(_rows(table).cpu()).to(table.device)  # NCCL takes no sparse tensor.


def _rows(table: Tensor) -> Tensor:
    if table.grad is not None:
        return table.grad.to_sparse(1).coalesce()
    nowhere = torch.empty(1, 0, dtype=torch.long, device=table.device)
    return torch.sparse_coo_tensor(nowhere, table.detach()[:0], table.shape, check_invariants=True)


def _mean(tensor: Tensor) -> Tensor:
    dist.all_reduce(tensor)
    return tensor.div_(dist.get_world_size())
