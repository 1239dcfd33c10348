"""The user-entropy filter (Yan, Yu and Yan, 2022), in a formula of our own."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch_geometric.data import HeteroData
from torch_geometric.transforms import BaseTransform
from torch_geometric.utils import scatter

from hsrec_geo.data import INTERACT
from hsrec_geo.data.graphs import event_edges, events_of
from hsrec_geo.errors import InputError
from hsrec_geo.transforms.splits import Split
from hsrec_geo.transforms.subgraph import keep_edges

# Equal entropies that were summed in another order differ in their last digits.
_ROUNDING = 1e-9


def user_entropy(split: Split, bins: str = "ratings") -> Tensor:
    r"""``[U]``, :math:`-\sum_k p_k \log p_k` of each user's training ratings, or NaN without any.

    Args:
        split: Only its training events count.
        bins: With `ratings`, each distinct rating is a bin. With `sentiment`, they are those below,
            at and above the middle of the scale.
    """
    return _entropy(split.data.graph, split.train, bins)


def entropy_filter(split: Split, threshold: float, bins: str = "ratings") -> Split:
    """Leaves out of training the users whose `user_entropy` is below a threshold.

    They are still validated and tested, so metrics with and without the filter can be compared.
    """
    return replace(split, train=EntropyFilter(threshold, bins).kept(split.data.graph, split.train))


@dataclass
class EntropyFilter(BaseTransform):
    """Removes the events of the users whose `user_entropy` is below a threshold.

    A graph has no split, so all its ratings count. Every node keeps its number.
    """

    threshold: float
    bins: str = "ratings"

    def forward(self, data: HeteroData) -> HeteroData:
        every = torch.ones_like(event_edges(data)[0], dtype=torch.bool)
        return keep_edges(data, {INTERACT: self.kept(data, every).cpu().numpy()})

    def kept(self, graph: HeteroData, train: Tensor) -> Tensor:
        """Marks those of the `train` events that stay."""
        entropy = _entropy(graph, train, self.bins)
        train = train & ~(entropy < self.threshold - _ROUNDING)[event_edges(graph)[0].long()]
        if not train.any():
            raise InputError(
                f"min_entropy {self.threshold} leaves no user: the highest entropy of anyone's"
                f" ratings is {entropy.nan_to_num().max():.2f}"
            )
        return train


def _entropy(graph: HeteroData, train: Tensor, bins: str) -> Tensor:
    read = events_of(graph, train)
    events, users = read.events, read.num_users
    if events.rating is None:
        raise InputError("the entropy filter needs ratings: name their column with rating_column=")
    if bins not in ("ratings", "sentiment"):
        raise InputError(f"bins must be ratings or sentiment, not {bins!r}")
    rated = ~events.rating.isnan()
    user, rating = events.user[rated], events.rating[rated]
    if bins == "sentiment" and len(rating):
        rating = (rating - (rating.min() + rating.max()) / 2).sign()
    values, rating = rating.unique(return_inverse=True)
    pair, count = (user * len(values) + rating).unique(return_counts=True)
    owner, total = pair // max(1, len(values)), user.bincount(minlength=users)
    entropy = scatter(torch.special.entr(count.double() / total[owner]), owner, dim_size=users)
    return entropy.masked_fill(total == 0, torch.nan)
