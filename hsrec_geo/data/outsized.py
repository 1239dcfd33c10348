"""Finds ids that hold so many of the events that they are unlikely to be one user or item."""

import numpy as np

from hsrec_geo.data.interactions import Interactions
from hsrec_geo.data.vocabulary import Vocabulary

_TIMES_THE_MEDIAN = 10
_USER_SHARE, _ITEM_SHARE = 0.02, 0.1


def outsized_ids(events: Interactions, users: Vocabulary, items: Vocabulary) -> list[str]:
    """Returns a warning for each such id."""
    return [
        f'User "{users.ids(user)}" holds {share:.0%} of all events.'
        f' If it stands for guests, give guest_ids="{users.ids(user)}"'
        for user, share in _outsized(events.user.numpy(), _USER_SHARE)
    ] + [
        f'Item "{items.ids(item)}" holds {share:.0%} of all events. Is it postage, or a fee?'
        for item, share in _outsized(events.item.numpy(), _ITEM_SHARE)
    ]


def _outsized(nodes: np.ndarray, least_share: float) -> list[tuple[int, float]]:
    if not len(nodes):
        return []
    shares = np.bincount(nodes) / len(nodes)
    limit = max(least_share, _TIMES_THE_MEDIAN * float(np.median(shares[shares > 0])))
    return [(node, shares[node]) for node in np.flatnonzero(shares > limit).tolist()]
