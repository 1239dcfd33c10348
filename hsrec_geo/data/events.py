"""Events as arrays, in the order in which each user made them."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np

from hsrec_geo.data.slices import event_order
from hsrec_geo.data.vocabulary import Vocabulary
from hsrec_geo.io.cells import sample
from hsrec_geo.io.events import EventTable

INTERACT = ("user", "interact", "item")

OBSERVED, UNDATED = 1, 2
"""The bits of an event's ``origin``: no log has brought it yet, and it came without a time."""

NO_DATE = -(2**62)
"""Where a history without times begins: in 1823, so that it is still known after saving."""

logger = logging.getLogger(__name__)


def is_dated(time: np.ndarray) -> np.ndarray:
    """Marks the times that are real, and not just an order."""
    return time > NO_DATE + 2**40


@dataclass(frozen=True)
class EventArrays:
    """Numbered events, sorted stably by user and time, with the fields of `Interactions`."""

    user: np.ndarray
    item: np.ndarray
    time: np.ndarray
    step: np.ndarray
    kind: np.ndarray
    target: np.ndarray
    rating: np.ndarray | None = None
    part: np.ndarray | None = None
    origin: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.item)

    @classmethod
    def sort(cls, **columns: np.ndarray) -> "EventArrays":
        """Sorts events, given as one array for each field but ``step``, and numbers their steps."""
        order = event_order(columns["user"], columns["time"])
        edges = np.empty((2, len(order)), np.int64)  # as a graph holds them
        edges[0] = columns.pop("user")[order]
        edges[1] = columns.pop("item")[order]
        # The system gives no memory to zeros that were never written, such as most logs' kinds.
        rest = {k: x[order] if x.any() else np.zeros(len(x), x.dtype) for k, x in columns.items()}
        del order  # This is where loading needs the most memory.
        user, time, step = edges[0], rest["time"], np.zeros(edges.shape[1], np.int64)
        step[1:] = (user[1:] != user[:-1]) | (time[1:] != time[:-1])
        return cls(user, edges[1], step=step.cumsum(out=step), **rest)

    @property
    def edge_index(self) -> np.ndarray:
        """``[2, E]``, the users and the items. It is no copy if they are rows of one already."""
        rows, both = (self.user, self.item), self.user.base
        if not isinstance(both, np.ndarray) or both.shape[:-1] != (2,):
            return np.stack(rows)
        views = [row.__array_interface__ for row in (*rows, *both)]
        return both if views[:2] == views[2:] else np.stack(rows)

    def columns(self) -> dict[str, np.ndarray]:
        """Returns what :meth:`sort` takes, less ``part``: a given split ends when events join."""
        fields = vars(self).items()
        return {name: x for name, x in fields if x is not None and name not in ("step", "part")}

    def select(self, keep: np.ndarray) -> "EventArrays":
        """Returns the events under a mask."""
        if keep.all():
            return self
        kept: dict[str, Any] = {name: x[keep] for name, x in vars(self).items() if x is not None}
        kept["step"] = (np.diff(kept["step"], prepend=kept["step"][:1]) != 0).cumsum()
        return EventArrays(**kept)

    def up_to(self, time: np.ndarray, ties: np.ndarray) -> np.ndarray:
        """Marks each user's events before their `time` ``[U]``, and the first `ties` at it.

        Users beyond ``U``, and those with no ties, have none.
        """
        user = self.user.clip(max=len(time))
        time, ties = np.append(time, 0)[user], np.append(ties, 0)[user]
        place = np.arange(len(self)) - self.step.searchsorted(self.step)
        return np.where(self.time == time, place < ties, (self.time < time) & (ties > 0))


def encode_events(
    events: EventTable, items: Vocabulary, event_types: Vocabulary, users: Vocabulary | None = None
) -> EventArrays:
    """Numbers and sorts events. Those with an id outside the vocabularies are left out.

    Args:
        events: What :func:`read_events` returned. Without event types, all have the first target
            type. The lines of an order all take the time of its first, and so form one step.
        items: Numbers the items.
        event_types: Numbers the event types.
        users: Numbers the users. Without it, or without a user column, all events are user 0's.
    """
    user, kind = np.zeros(len(events), np.int64), np.zeros(len(events), np.int64)
    if users is not None and events.user is not None:
        user = users.indices(events.user).astype(np.int32)
    if events.kind is not None:
        kind = event_types.indices(events.kind)
        if (kind < 0).any():
            logger.warning("Skipped unknown event types: %s", sample(events.kind.filter(kind < 0)))
    elif events.schema.target:
        kind += event_types.indices(events.schema.target[:1])
    time = np.arange(len(events)) if events.time is None else events.time
    if events.order is not None:
        order = events.order.dictionary_encode().indices.fill_null(-1).to_numpy()
        time = _start_of_order(time, order, user, kind)

    item = items.indices(events.item).astype(np.int32)
    columns: dict[str, np.ndarray] = {"user": user, "item": item, "time": time, "kind": kind}
    columns["target"] = events.target
    if events.rating is not None:
        columns["rating"] = events.rating.astype(np.float32)
    if events.part is not None:
        columns["part"] = events.part
    known = (user >= 0) & (item >= 0) & (kind >= 0)
    if not known.all():
        columns = {name: column[known] for name, column in columns.items()}
    return EventArrays.sort(**columns)


def _start_of_order(
    time: np.ndarray, order: np.ndarray, user: np.ndarray, kind: np.ndarray
) -> np.ndarray:
    # A return may carry the id of its order, but must not move back to the day of the purchase.
    keys = [key + 1 for key in (order, user, kind)]
    group = groups(np.ravel_multi_index(keys, [key.max(initial=0) + 1 for key in keys]))
    start = np.full(len(time), np.iinfo(np.int64).max)
    np.minimum.at(start, group, time)
    return np.where(order < 0, time, start[group])


def groups(*keys: np.ndarray) -> np.ndarray:
    """Numbers the rows, alike where all their keys are."""
    order = np.lexsort(keys[::-1])
    changes = np.zeros(len(order), bool)
    for key in keys:
        changes[1:] |= np.diff(key[order]) != 0
    group = np.empty_like(order)
    group[order] = changes.cumsum()
    return group
