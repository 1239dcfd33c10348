"""What the terms that read counts have in common."""

import math
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from hsrec_geo.counts.entries import Entries, cells, places
from hsrec_geo.counts.request import Request


class CountTerm:
    """One term's reading of a request. Each of its values adds *gate times value* to a score.

    Args:
        request: The histories and the counts.

    Attributes:
        width: How many values an item has. They are 0 where nothing speaks for it.
        context_width: How many numbers describe the request itself, for the gates to read.
        prior: The gates of some values, by place, before any data. The others are 0.
    """

    width: int
    context_width = 0
    prior: ClassVar[dict[int, float]] = {}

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


class Paths(NamedTuple):
    """``P`` paths from the ``E`` events of `Request.recent`, in the order of those.

    Attributes:
        start: ``[P]``, the place of each path's event among them.
        end: ``[P]``, the item that it leads to.
        value: ``[C, P]``.
        weight: ``[W, E]``.
    """

    start: np.ndarray
    end: np.ndarray
    value: np.ndarray
    weight: np.ndarray


class PathTerm(CountTerm):
    """A term that sums each value of the paths to a candidate, under each weight of their events.

    Attributes:
        offers: How many candidates it retrieves.
        repeats: Whether paths to the user's own items count. In a cart they always do.
    """

    offers: int
    repeats = True

    @cached_property
    def paths(self) -> Paths:
        raise NotImplementedError

    @cached_property
    def found(self) -> Entries:
        """The paths, by row and end."""
        request, paths = self.request, self.paths
        row = request.row[request.recent[0]].take(paths.start)
        return Entries(row, paths.end, paths.value, request.shape)

    def values(self, items: np.ndarray) -> np.ndarray:
        request, paths, (rows, size) = self.request, self.paths, items.shape
        if not len(paths.end):
            return np.zeros((self.width, rows, size), np.float32)
        # Only the paths to these items go into a grid of events by items, which the weights sum.
        event, sought = request.recent[0], cells(items, request.shape[1]).ravel()
        place = places(sought, np.concatenate([sought, self.found.cell]), math.prod(request.shape))
        first, column = place[: len(sought)], place[len(sought) :]
        path = (column >= 0).nonzero()[0]
        row, age = request.row[event], request.last[event] - event
        ages, channels = age.max() + 1, len(paths.value)
        # A column is counted through all rows, so the row's own start is taken off.
        start = ((row * ages + age - row) * size).take(paths.start.take(path))
        cell, grid = start + column.take(path), np.zeros((channels, rows * ages * size), np.float32)
        for own, value in zip(grid, paths.value.take(path, axis=1), strict=True):
            np.add.at(own, cell, value)
        weight = np.zeros((rows, len(paths.weight), ages), np.float32)
        weight[row, :, age] = 10 * paths.weight.T
        total = weight @ grid.reshape(channels, rows, ages, size)
        total = total.transpose(2, 0, 1, 3).reshape(self.width, -1).take(first, axis=1)
        total = np.log1p(total, out=total).reshape(-1, rows, size)
        if not self.repeats:
            total *= (request.own.places(items) < 0) | request.cart[:, None]
        return total

    def candidates(self) -> np.ndarray:
        request, paths, found = self.request, self.paths, self.found
        if not len(paths.end):
            return np.empty((len(request), 0), np.int64)
        merit = paths.weight.sum(0).take(paths.start) * paths.value.sum(0)
        # Each item's sum goes to one of its paths, or past them all if it is left out.
        left_out = request.own.cell[: 0 if self.repeats else None]
        among = np.concatenate([found.cell, left_out[~request.cart[request.row[: len(left_out)]]]])
        place = places(among, among, math.prod(request.shape))[: len(merit)]
        return found.best_items(np.bincount(place, merit, len(merit))[: len(merit)], self.offers)

    def shares(self, item: int, amounts: np.ndarray) -> dict[int, float]:
        """For one history, divides what each value adds to an item's score among the past items."""
        paths, request = self.paths, self.request
        start, own = paths.start[paths.end == item], paths.value[:, paths.end == item]
        value = (paths.weight[:, None, start] * own).reshape(self.width, -1)
        parts = (amounts / np.maximum(value.sum(1), 1e-30)) @ value
        sources, group = np.unique(request.item[request.recent[0][start]], return_inverse=True)
        return dict(zip(sources.tolist(), np.bincount(group, parts).tolist(), strict=True))


def log_hours(nanoseconds: np.ndarray) -> np.ndarray:
    """A span of time on a scale from 0, for none, through 1 at an hour, to 3 at a year."""
    return np.log1p(np.maximum(nanoseconds, 0).astype(np.float32) * np.float32(1e-9 / 60)) / 4
