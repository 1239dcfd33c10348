"""Work on a large log, a few users at a time."""

from itertools import pairwise

import numpy as np

SLICE_EVENTS = 2**18


def user_slices(user: np.ndarray) -> list[slice]:
    """Cuts sorted user numbers into at least one slice, between users, that the caches can hold."""
    cuts = np.unique(np.searchsorted(user, user[::SLICE_EVENTS])).tolist() or [0]
    return [slice(*ends) for ends in pairwise([*cuts, len(user)])]


def event_order(user: np.ndarray, time: np.ndarray) -> np.ndarray:
    """The stable order by user and time."""
    if not SLICE_EVENTS < len(user) < 2**32:
        return np.lexsort((time, user))
    # Sorting numbers is several times faster than finding their order.
    order = np.left_shift(user, 32, dtype=np.int64)
    order |= np.arange(len(user), dtype=np.uint32)
    order.sort()
    for own in user_slices(order >> 32):
        users, rows = order[own] >> 32, order[own] & 0xFFFFFFFF
        times = time[rows]
        back = (times[1:] < times[:-1]) & (users[1:] == users[:-1])
        order[own] = rows[np.lexsort((times, users))] if back.any() else rows
    return order
