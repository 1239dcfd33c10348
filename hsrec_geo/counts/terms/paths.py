"""What the terms that follow paths from the user's recent items have in common."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from hsrec_geo.counts.entries import best_of, cells, places
from hsrec_geo.counts.terms.base import CountTerm

_GRID = 2**16
"""About so many pairs of an event and a candidate are summed at once, which the cache holds."""


class Paths(NamedTuple):
    """``K`` paths from each of the ``E`` items of `Request.recent`, to distinct items.

    Attributes:
        end: ``[R, E, K]``, the item that each leads to, or -1.
        value: ``[C, R, E, K]``, which is 0 there.
        weight: ``[R, W, E]``.
    """

    end: np.ndarray
    value: np.ndarray
    weight: np.ndarray


class PathTerm(CountTerm):
    """A term that sums each value of the paths to a candidate, under each weight of their events.

    Attributes:
        repeats: Whether paths to the user's own items count. In a cart they always do.
    """

    repeats = True

    @property
    def offers(self) -> int:
        """How many candidates it retrieves."""
        return 64

    @cached_property
    def paths(self) -> Paths:
        raise NotImplementedError

    def values(self, items: np.ndarray) -> np.ndarray:
        (end, value, weight), (rows, size) = self.paths, items.shape
        if not end.size:
            return np.zeros((self.width, rows, size), np.float32)
        block = max(1, _GRID // (end.shape[1] * size))
        total = np.empty((weight.shape[1], len(value), rows, size), np.float32)
        for first in range(0, rows, block):
            own = slice(first, first + block)
            total[:, :, own] = self._sums(items[own], Paths(end[own], value[:, own], weight[own]))
        if not self.repeats:
            total *= (self.request.own.places(items) < 0) | self.request.cart[:, None]
        return np.log1p(total, out=total).reshape(-1, rows, size)

    def candidates(self) -> np.ndarray:
        request, (end, value, weight) = self.request, self.paths
        rows, width = len(end), request.shape[1] + 1
        if not end.size:
            return np.empty((rows, 0), np.int64)
        merit = value.sum(0)
        merit *= weight.sum(1)[..., None]
        items: np.ndarray = end.reshape(rows, -1).astype(np.int64)
        slot, left_out = cells(items, width).ravel(), request.row[:0]
        if not self.repeats:
            left_out = (request.row * width + request.item)[~request.cart[request.row]]
        if width <= items.shape[1]:
            items = np.arange(width)
        else:  # In a large catalogue, an item's sum goes to one of its paths.
            found = places(slot, np.concatenate([slot, left_out]), rows * width)
            slot, left_out = found[: len(slot)], found[len(slot) :]
        total = np.zeros(rows * items.shape[-1] + 1, np.float32)
        np.add.at(total, slot, merit.ravel())
        total[left_out] = 0
        return best_of(items, total[:-1].reshape(rows, -1), self.offers)

    def shares(self, item: int, amounts: np.ndarray) -> dict[int, float]:
        """For one history, divides what each value adds to an item's score among the past items."""
        end, value, weight = self.paths
        event, place = np.nonzero(end[0] == item)
        own = (weight[0][:, None, event] * value[:, 0, event, place]).reshape(self.width, -1)
        parts = (amounts / np.maximum(own.sum(1), 1e-30)) @ own
        sources, group = np.unique(self.request.recent[0][0, event], return_inverse=True)
        return dict(zip(sources.tolist(), np.bincount(group, parts).tolist(), strict=True))

    def _sums(self, items: np.ndarray, paths: Paths) -> np.ndarray:
        """``[W, C, R, N]``. Paths go into a grid of events by `items`, which the weights sum."""
        (rows, size), events, width = items.shape, paths.end.shape[1], self.request.shape[1] + 1
        among, columns = cells(items, width).ravel(), np.arange(rows * size) % size
        sought = np.concatenate([items, paths.end.reshape(rows, -1)], axis=1)
        found = places(among, cells(sought, width), rows * width, columns)
        # A path to any other item has the column -1, which is a spare one.
        grid = np.zeros((len(paths.value), rows, events, size + 1), np.float32)
        start = np.arange(0, grid[0].size, size + 1).reshape(rows, events, 1)
        cell = found[:, size:].reshape(paths.end.shape) + start
        for own, channel in zip(grid, paths.value, strict=True):
            own.reshape(-1)[cell] = channel
        sums = (10 * paths.weight @ grid).transpose(2, 0, 1, 3)
        return sums.reshape(*sums.shape[:2], -1).take(cells(found[:, :size], size + 1), axis=2)
