"""How many items are scored for a request, and how those from several sources are joined."""

import numpy as np

SHORTLIST = 100
"""How many candidates come from the learned terms."""

WHOLE_CATALOGUE = 512
"""Where there are no more items than this to choose from, every one is a candidate."""


def distinct_items(parts: list[np.ndarray]) -> np.ndarray:
    """``[R, N]``, each row's items of all `parts` ``[R, K]``, once and in order after any -1."""
    items = np.concatenate(parts, axis=1)
    items.sort(axis=1)
    items[:, 1:][items[:, 1:] == items[:, :-1]] = -1
    items.sort(axis=1)
    return items[:, (items.max(0) >= 0).argmax() :]
