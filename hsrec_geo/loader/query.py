"""What is asked of a model."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from hsrec_geo.counts import Counts
from hsrec_geo.counts.query import ArrayQuery, EventColumns
from hsrec_geo.counts.request import Request
from hsrec_geo.loader.batch import Batch, Movable
from hsrec_geo.loader.histories import Events, Histories
from hsrec_geo.nn.recency import UNKNOWN, time_bucket


@dataclass(frozen=True)
class Query(Movable):
    """``R`` requests for what comes next. Serving and evaluation both ask in this form.

    Attributes:
        history: What each user has done. It may be empty.
        user: ``[R]``, their own ids, where the request came with them.
        time: ``[R]``, when each is made, in nanoseconds. No later event counts. None is unknown.
        cart: ``[R]``, how many of a history's last events are an open basket. None is none.
        counts: What everyone has done, for the models that read that.
        table_time: ``[R]``, a time up to `time` as of which tables of neighbours may be read, so
            that requests share them.
        rating: The rating of each of `history.events`, or NaN, where there are ratings.
    """

    history: Histories
    user: np.ndarray | None = None
    time: Tensor | None = None
    cart: Tensor | None = None
    counts: Counts | None = None
    table_time: Tensor | None = None
    rating: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.history)

    def __getitem__(self, rows: Tensor | slice) -> Self:
        index = rows if isinstance(rows, slice) else rows.cpu().numpy()
        user = None if self.user is None else self.user[index]
        columns: dict[str, Any] = {
            name: x[rows] for name, x in vars(self).items() if isinstance(x, Tensor | Histories)
        }
        return replace(self, user=user, **columns)

    @property
    def ids(self) -> np.ndarray:
        """`user`, of a request that came with them."""
        assert self.user is not None
        return self.user

    @property
    def cold(self) -> Tensor:
        """``[R]``, whether nothing is known of a user, who then gets popular items."""
        return self.history.length == 0

    def batch(self, max_length: int) -> Batch:
        """The latest events of these users, none of whom may be cold."""
        batch, history = self.history.recent(max_length), self.history
        gap = None if self.time is None else self.time - history.events.time[history.end - 1]
        return replace(batch, wait=wait_of(gap, history.timed, self.cart), query=self)

    def request(self, clock: bool, ordered: bool = False) -> Request:
        """The whole histories as arrays, for a model with these properties of its config."""
        return self.numpy().request(clock, ordered)

    @classmethod
    def of(cls, query: ArrayQuery) -> Self:
        """A view of arrays as tensors."""
        rows = map(torch.from_numpy, (query.user, query.start, query.end, query.timed))
        history = Histories(Events(*map(torch.from_numpy, query.events)), *rows)
        time, cart, table_time = (
            None if x is None else torch.from_numpy(x)
            for x in (query.time, query.cart, query.table_time)
        )
        return cls(history, query.ids, time, cart, query.counts, table_time, query.rating)

    def numpy(self) -> ArrayQuery:
        """The inverse of `of`. Users who came without ids go by their numbers."""
        history = self.history
        events = EventColumns(*(x.cpu().numpy() for x in vars(history.events).values()))
        user, start, end, timed = (
            x.cpu().numpy() for x in (history.user, history.start, history.end, history.timed)
        )
        time, cart, table_time = (
            None if x is None else x.cpu().numpy() for x in (self.time, self.cart, self.table_time)
        )
        ids = user if self.user is None else self.user
        return ArrayQuery(
            events, user, start, end, timed, ids, time, cart, table_time, self.counts, self.rating
        )


def wait_of(gap: Tensor | None, timed: Tensor, cart: Tensor | None) -> Tensor:
    """`Batch.wait`, given the time ``[R]`` from each last event to its request, if it is known."""
    wait = torch.full_like(timed, UNKNOWN, dtype=torch.long)
    if gap is not None:
        # Before its last event, a request can only be for the rest of that basket.
        wait = time_bucket(gap, timed).clamp(min=1) * (gap >= 0)
    return (wait if cart is None else wait * (cart == 0)).unsqueeze(1)
