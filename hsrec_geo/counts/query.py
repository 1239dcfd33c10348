"""What is asked of a model, as arrays."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from hsrec_geo.counts.counts import Counts
from hsrec_geo.counts.entries import spans
from hsrec_geo.counts.log import END
from hsrec_geo.counts.request import Request


class EventColumns(NamedTuple):
    """What models read of events."""

    item: np.ndarray
    time: np.ndarray
    step: np.ndarray
    kind: np.ndarray
    target: np.ndarray


@dataclass(frozen=True)
class ArrayQuery:
    """``R`` requests, with the fields of `loader.Query` and its `Histories`, but without torch.

    History `r` is `events[start[r]:end[r]]`, so selecting rows copies no event.
    """

    events: EventColumns
    user: np.ndarray
    start: np.ndarray
    end: np.ndarray
    timed: np.ndarray
    ids: np.ndarray
    time: np.ndarray | None = None
    cart: np.ndarray | None = None
    table_time: np.ndarray | None = None
    counts: Counts | None = None
    rating: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.user)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        own: dict[str, Any] = {
            name: x[rows] if isinstance(x, np.ndarray) and name != "rating" else x
            for name, x in vars(self).items()
        }
        return type(self)(**own)

    @property
    def length(self) -> np.ndarray:
        """``[R]``, the number of events."""
        return self.end - self.start

    @property
    def cold(self) -> np.ndarray:
        """``[R]``, whether nothing is known of a user, who then gets popular items."""
        return self.end == self.start

    def seen(self, whole: bool) -> tuple[np.ndarray, np.ndarray]:
        """The row and the item of each target event: of the `whole` history, or of the cart."""
        cart = 0 if self.cart is None else self.cart
        row, index = spans(self.start if whole else self.end - cart, self.end)
        counts = self.events.target[index]
        return row[counts], self.events.item[index[counts]]

    def request(self, clock: bool, ordered: bool = False) -> Request:
        """The whole histories, for a model with these properties of its config."""
        assert self.counts is not None, "a model that reads counts needs a Query with them"
        (row, index), events = spans(self.start, self.end), self.events
        until = np.full(len(self), END) if self.time is None else self.time
        return Request(
            row,
            events.item[index],
            events.time[index],
            np.arange(len(row)) if ordered else events.step[index],
            events.target[index],
            timed=self.timed,
            cart=np.zeros(len(self), bool) if self.cart is None else self.cart > 0,
            at=until if clock and self.time is not None else None,
            until=until,
            table_time=until if self.table_time is None else self.table_time,
            counts=self.counts,
        )
