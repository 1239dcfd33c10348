"""Events as arrays, with an index by item and time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

END = np.iinfo(np.int64).max
"""A time after every event."""


@dataclass(frozen=True)
class Log:
    """Events sorted by user and time. Every array has the shape ``[E]``.

    Attributes:
        user: User numbers.
        item: Item numbers, below `num_items`.
        time: Nanoseconds, or only an order.
        step: Rises from each basket to the next.
        target: Whether the event is of a type that is predicted.
        num_items: Size of the catalogue.
    """

    user: np.ndarray
    item: np.ndarray
    time: np.ndarray
    step: np.ndarray
    target: np.ndarray
    num_items: int

    def __len__(self) -> int:
        return len(self.item)

    @cached_property
    def by_time(self) -> np.ndarray:
        """The events in the order of time."""
        return self.time.argsort(kind="stable")

    @cached_property
    def times(self) -> np.ndarray:
        """Their times."""
        return self.time[self.by_time]

    @cached_property
    def keys(self) -> np.ndarray:
        """Each event's item and place in time as one number, sorted."""
        return np.sort(self.item[self.by_time] << 32 | np.arange(len(self)))

    @cached_property
    def by_item(self) -> np.ndarray:
        """The events in the order of `keys`."""
        return self.by_time[self.keys & 0xFFFFFFFF]

    @cached_property
    def ptr(self) -> np.ndarray:
        """``[I + 1]``, where each item's events begin in `by_item`."""
        return np.append(0, np.bincount(self.item, minlength=self.num_items).cumsum())

    def before(self, until: np.ndarray | int) -> np.ndarray:
        """How many events are no later than `until`."""
        return self.times.searchsorted(until, "right")

    def ends(self, items: np.ndarray, until: np.ndarray | int) -> np.ndarray:
        """Where each item's events up to `until` end in `by_item`."""
        if ((count := self.before(until)) == len(self.item)).all():
            return self.ptr[items + 1]
        return self.keys.searchsorted(items << 32 | count)
