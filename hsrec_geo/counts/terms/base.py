"""What the terms that read counts have in common."""

from typing import ClassVar

import numpy as np

from hsrec_geo.counts.request import Request


class CountTerm:
    """One term's reading of a request. Each of its values adds *gate times value* to a score.

    Args:
        request: The histories and the counts.

    Attributes:
        width: How many values an item has. They are 0 where nothing speaks for it.
        context_width: How many numbers describe the request itself, for the gates to read.
        prior: The gates of some values, by place, before any data. The others are 0.
        offers_own: Whether all its candidates are the user's own items.
    """

    width: int
    context_width = 0
    prior: ClassVar[dict[int, float]] = {}
    offers_own = False

    def __init__(self, request: Request) -> None:
        self.request = request

    def values(self, items: np.ndarray) -> np.ndarray:
        """``[width, R, N]``, for each row's items ``[R, N]``."""
        raise NotImplementedError

    def candidates(self) -> np.ndarray:
        """``[R, K]``, the items that this term finds worth scoring, padded with -1."""
        raise NotImplementedError

    def context(self) -> np.ndarray:
        """``[context_width, R]``."""
        return np.empty((0, len(self.request)), np.float32)


def log_hours(nanoseconds: np.ndarray) -> np.ndarray:
    """A span of time on a scale from 0, for none, through 1 at an hour, to 3 at a year."""
    return np.log1p(np.maximum(nanoseconds, 0).astype(np.float32) * np.float32(1e-9 / 60)) / 4
