"""What the terms that read counts have in common."""

from functools import cached_property

import numpy as np

from hsrec_geo.counts import Entries
from hsrec_geo.counts.request import Request


class CountTerm:
    """One term's reading of a request. Each of its values adds *gate times value* to a score.

    Args:
        request: The histories and the counts.

    Attributes:
        width: How many values an item has. They are 0 where nothing speaks for it.
        context_width: How many numbers describe the request itself, for the gates to read.
    """

    width: int
    context_width = 0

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


class PathTerm(CountTerm):
    """A term whose values are sums over paths from the latest events to a candidate.

    Attributes:
        offers: How many candidates it retrieves.
    """

    offers: int

    @cached_property
    def paths(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each path's event, its end, and its values ``[width, P]``, in the order of the events."""
        raise NotImplementedError

    @cached_property
    def found(self) -> Entries:
        event, item, value = self.paths
        return Entries(self.request.row[event], item, value, self.request.shape).summed()

    def values(self, items: np.ndarray) -> np.ndarray:
        return np.log1p(10 * self.found.at(items))

    def candidates(self) -> np.ndarray:
        return self.found.best_items(self.found.value.sum(0), self.offers)

    def shares(self, item: int, amounts: np.ndarray) -> dict[int, float]:
        """For one history, divides what each value adds to an item's score among the past items."""
        event, end, value = self.paths
        value = value[:, end == item]
        parts = (amounts / np.maximum(value.sum(1), 1e-30)) @ value
        sources, group = np.unique(self.request.item[event[end == item]], return_inverse=True)
        return dict(zip(sources.tolist(), np.bincount(group, parts).tolist(), strict=True))


def log_hours(nanoseconds: np.ndarray) -> np.ndarray:
    """A span of time on a scale from 0, for none, through 1 at an hour, to 3 at a year."""
    return np.log1p(nanoseconds.clip(0).astype(np.float32) * np.float32(1e-9 / 60)) / 4
