"""The user-entropy filter (Yan, Yu and Yan, 2022), in a formula of our own."""

from dataclasses import replace

import torch
from torch import Tensor
from torch_geometric.utils import scatter

from hsrec_geo.errors import InputError
from hsrec_geo.transforms.splits import Split

# Equal entropies that were summed in another order differ in their last digits.
_ROUNDING = 1e-9


def user_entropy(split: Split, bins: str = "ratings") -> Tensor:
    r"""``[U]``, :math:`-\sum_k p_k \log p_k` of each user's training ratings, or NaN without any.

    Args:
        split: Only its training events count.
        bins: With `ratings`, each distinct rating is a bin. With `sentiment`, they are those below,
            at and above the middle of the scale.
    """
    events, users = split.data.interactions, len(split.data.users)
    if events.rating is None:
        raise InputError("the entropy filter needs ratings: name their column with rating_column=")
    if bins not in ("ratings", "sentiment"):
        raise InputError(f"bins must be ratings or sentiment, not {bins!r}")
    rated = split.train & ~events.rating.isnan()
    user, rating = events.user[rated], events.rating[rated]
    if bins == "sentiment" and len(rating):
        rating = (rating - (rating.min() + rating.max()) / 2).sign()
    values, rating = rating.unique(return_inverse=True)
    pair, count = (user * len(values) + rating).unique(return_counts=True)
    owner, total = pair // max(1, len(values)), user.bincount(minlength=users)
    entropy = scatter(torch.special.entr(count.double() / total[owner]), owner, dim_size=users)
    return entropy.masked_fill(total == 0, torch.nan)


def entropy_filter(split: Split, threshold: float, bins: str = "ratings") -> Split:
    """Leaves out of training the users whose `user_entropy` is below a threshold.

    They are still validated and tested, so figures with and without the filter can be compared.
    """
    entropy = user_entropy(split, bins)
    train = split.train & ~(entropy < threshold - _ROUNDING)[split.data.interactions.user]
    if not train.any():
        raise InputError(
            f"min_entropy {threshold} leaves no user: the highest entropy of anyone's ratings is"
            f" {entropy.nan_to_num().max():.2f}"
        )
    return replace(split, train=train)
