"""Negatives for the sampled protocol."""

import torch
from torch import Tensor
from torch_geometric.data import HeteroData
from torch_geometric.utils import cumsum

from hsrec_geo.data import INTERACT


def sample_negatives(graph: HeteroData, users: Tensor, count: int, seed: int) -> Tensor:
    """For each of `users`, `count` distinct items with events that the user never touched.

    They depend on the graph's events, the users and the seed alone.

    Returns:
        ``[U, count]``, with -1 where fewer such items exist.
    """
    user, item = graph[INTERACT].edge_index.cpu()
    pool, item = item.unique(return_inverse=True)
    touched = (user * len(pool) + item).unique()
    owner, users = touched // len(pool), users.cpu()
    ptr = cumsum(owner.bincount(minlength=graph["user"].num_nodes))
    drawn = _distinct(len(pool) - ptr.diff()[users], count, torch.Generator().manual_seed(seed))

    # The n-th untouched item is n, plus the touched ones that have at most n untouched before them.
    gaps = touched - (torch.arange(len(touched)) - ptr[owner])
    users = users.unsqueeze(1)
    skipped = torch.searchsorted(gaps, users * len(pool) + drawn, right=True) - ptr[users]
    return torch.where(drawn >= 0, pool[(drawn + skipped).clamp(0, len(pool) - 1)], -1)


def _distinct(size: Tensor, count: int, generator: torch.Generator) -> Tensor:
    """Floyd's algorithm in every row at once: `count` distinct numbers below `size`, or -1."""
    drawn = size.new_empty(count, len(size))
    for turn in range(count):
        top = size - count + turn
        pick = torch.randint(2**62, size.shape, generator=generator) % (top + 1).clamp(min=1)
        pick = torch.where((drawn[:turn] == pick).any(0), top, pick)
        drawn[turn] = torch.where(top >= 0, pick, -1)
    return drawn.T.contiguous()
