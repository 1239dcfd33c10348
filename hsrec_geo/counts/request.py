"""Some users' histories as flat arrays, with the counts that they are read against."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hsrec_geo.counts.counts import Counts
from hsrec_geo.counts.entries import Entries

RECENT = 48
"""Paths through people and words start at this many of the latest events."""

_DECAYS = np.array([[0], [0.6], [0.95]], np.float32)


@dataclass(frozen=True)
class Request:
    """``R`` histories, with ``N`` events in all, each in the order of time.

    Attributes:
        row: ``[N]``, whose each event is.
        item: ``[N]``.
        time: ``[N]``.
        step: ``[N]``, which rises from each basket to the next.
        target: ``[N]``, whether it is of a type that is predicted.
        timed: ``[R]``, whether a history's times are real.
        cart: ``[R]``, whether its last basket is open.
        at: ``[R]``, the time of the request, if the model reads that.
        until: ``[R]``, the time up to which other people's events count.
        table_time: ``[R]``, the same for the tables of neighbours, which may lag behind.
        counts: What everyone has done.
    """

    row: np.ndarray
    item: np.ndarray
    time: np.ndarray
    step: np.ndarray
    target: np.ndarray
    timed: np.ndarray
    cart: np.ndarray
    at: np.ndarray | None
    until: np.ndarray
    table_time: np.ndarray
    counts: Counts

    def __len__(self) -> int:
        return len(self.timed)

    @cached_property
    def shape(self) -> tuple[int, int]:
        return len(self), self.counts.logged.num_items

    @cached_property
    def ptr(self) -> np.ndarray:
        """``[R + 1]``, where each history begins."""
        return self.row.searchsorted(np.arange(len(self) + 1))

    @cached_property
    def length(self) -> np.ndarray:
        """``[R]``, the number of events."""
        return self.ptr[1:] - self.ptr[:-1]

    @cached_property
    def own(self) -> Entries:
        """The events, as entries without values."""
        return Entries(self.row, self.item, np.empty((0, len(self.row))), self.shape)

    @cached_property
    def basket(self) -> np.ndarray:
        """``[N]``, each event's basket, numbered through all rows."""
        opens = np.zeros(len(self.row), bool)
        opens[1:] = (self.row[1:] != self.row[:-1]) | (self.step[1:] != self.step[:-1])
        return opens.cumsum()

    @cached_property
    def ago(self) -> np.ndarray:
        """``[N]``, how many baskets have followed each event."""
        return (self.basket[(self.ptr[1:] - 1)[self.row]] - self.basket).astype(np.float32)

    @cached_property
    def last_time(self) -> np.ndarray:
        """``[R]``, the time of each history's last event, or `until` if it has no real one."""
        last = self.time[self.ptr[1:] - 1] if len(self.time) else 0
        return np.where(self.timed & (self.length > 0), last, self.until)

    @cached_property
    def now(self) -> np.ndarray:
        """``[R]``, the time of the request or, if that is unknown, of the user's last event."""
        return self.last_time if self.at is None else self.at

    @cached_property
    def present(self) -> np.ndarray:
        """``[R]``, whether the user is there at `at`.

        At the time of a logged event, as by default, the request is for whenever they come next.
        """
        if self.at is None:
            return np.zeros(len(self), bool)
        return self.timed & (self.counts.latest(self.at) != self.at)

    @cached_property
    def recent(self) -> tuple[np.ndarray, np.ndarray]:
        """The latest items ``[R, E]``, and their weights ``[R, 3, E]``, which are 0 for padding.

        The three are for the last basket, for what came lately, and for all.
        """
        event = self.ptr[1:, None] - np.arange(1, min(RECENT, self.length.max()) + 1)
        real = event >= self.ptr[:-1, None]
        basket = self.basket.take(event, mode="clip")
        lines = np.bincount(basket.ravel(), real.ravel()).take(basket)
        share = (real / np.sqrt(np.maximum(lines, 1))).astype(np.float32)
        ago = np.abs(basket[:, :1] - basket).astype(np.float32)
        return self.item.take(event, mode="clip"), _DECAYS ** ago[:, None] * share[:, None]
