"""Hit rate, recall, precision, NDCG and reciprocal rank."""

import torch
from torch import Tensor
from torch_geometric.utils import scatter

CUTOFFS = (5, 10, 20)


def user_metrics(row: Tensor, rank: Tensor) -> dict[str, Tensor]:
    """Each metric for each user who has a target.

    With several targets, `hr` says whether any was found, `recall` is the share of them that were,
    `ndcg` is relative to the best possible list, and `mrr` is that of the first one found.

    Args:
        row: ``[T]``, the user of each target.
        rank: ``[T]``, its place from 1.
    """
    _, row, targets = row.unique(return_inverse=True, return_counts=True)
    places = torch.arange(1, max(CUTOFFS) + 1, dtype=rank.dtype, device=rank.device)
    ideal = (1 / (places + 1).log2()).cumsum(0)
    metrics = {}
    for k in CUTOFFS:
        hit = (rank <= k).to(rank.dtype)
        gain = scatter(hit / (rank + 1).log2(), row)
        found = scatter(hit, row)
        metrics[f"hr@{k}"] = found.clamp(max=1)
        metrics[f"recall@{k}"] = found / targets
        metrics[f"precision@{k}"] = found / k
        metrics[f"ndcg@{k}"] = gain / ideal[targets.clamp(max=k) - 1]
        metrics[f"mrr@{k}"] = scatter(hit / rank, row, reduce="max")
    return metrics


def summarise(row: Tensor, rank: Tensor) -> dict[str, float]:
    """The mean of each metric over users and, under its name plus `_se`, the standard error."""
    summary = {}
    for name, values in user_metrics(row, rank).items():
        summary[name] = float(values.mean())
        summary[f"{name}_se"] = float(values.std()) / len(values) ** 0.5 if len(values) > 1 else 0.0
    return summary
