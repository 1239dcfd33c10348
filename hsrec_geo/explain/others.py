"""How many other people chose an item, or two, counted from the events themselves."""

from functools import cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from hsrec_geo.counts.log import END
from hsrec_geo.data import Interactions
from hsrec_geo.data.events import UNDATED
from hsrec_geo.serving.histories import HistoryStore

_INDEXES: WeakKeyDictionary[HistoryStore, tuple[np.ndarray, np.ndarray]] = WeakKeyDictionary()


class _Events(NamedTuple):
    """One item's events, sorted by user and time."""

    user: np.ndarray
    time: np.ndarray
    target: np.ndarray
    undated: np.ndarray


class Others:
    """Counts distinct people, over the logged and the observed events of everyone but one user.

    Args:
        store: The events.
        user: Who is left out.
        until: No later event counts. None counts all.

    Attributes:
        known: Whether there is a log to count. A model that was saved without histories has none.
        now: The time of the request. An event that came without a time counts as of then.
    """

    def __init__(self, store: HistoryStore, user: str, until: int | None) -> None:
        self.store, self.log = store, store.corpus.interactions
        self.known = len(self.log) > 0 and not store.learned.summary
        self.now = store.newest if until is None else until
        self._until = END if until is None or until >= store.newest else until
        self._strangers: dict[str, int] = {}
        (self._user,) = self._numbers([user])
        self._events, self._spans = cache(self._read), cache(self._first_and_last)

    def people(self, item: int, span: int | None = None) -> int:
        """Those with a target event of an item: ever, or in the `span` nanoseconds up to now."""
        user, time, chose, undated = self._events(item)
        if span is not None:
            chose = chose & ((time > self.now - span) | undated)
        return int(np.count_nonzero(np.diff(user[chose], prepend=-1)))

    def pairs(self, sources: list[int], item: int) -> list[tuple[int, int]]:
        """For each source, those who had both it and the item, and those who had the item later."""
        spans = [self._spans(own) for own in (item, *sources)]
        (user, _, last), counts = spans[0], []
        latest = np.full(len(self.store.corpus.users) + len(self._strangers), -END)
        latest[user] = last
        for user, first, _ in spans[1:]:
            theirs = latest[user]
            counts.append((np.count_nonzero(theirs > -END), np.count_nonzero(theirs > first)))
        return [(int(both), int(later)) for both, later in counts]

    def _first_and_last(self, item: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        user, time, *_ = self._events(item)
        edges = np.flatnonzero(np.diff(user, prepend=-1, append=-1) != 0)
        return user[edges[:-1]], time[edges[:-1]], time[edges[1:] - 1]

    def _read(self, item: int) -> _Events:
        if self.store not in _INDEXES:
            _INDEXES[self.store] = _by_item(self.log, len(self.store.corpus.items))
        log, (ptr, order) = self.log, _INDEXES[self.store]
        own = order[ptr[item] : ptr[item + 1]]
        columns = [x.numpy().take(own) for x in (log.user, log.time, log.target)]
        columns.append(
            np.zeros(len(own), np.int8) if log.origin is None else log.origin.numpy()[own]
        )
        if observed := list(self.store.observed.get(item, ())):
            users, *rest = zip(*observed, strict=True)
            added: list[Any] = [self._numbers(list(users)), *rest]
            columns = [np.append(*both) for both in zip(columns, added, strict=True)]
            by_user = np.lexsort((columns[1], columns[0]))
            columns = [column[by_user] for column in columns]
        user, time, target, origin = columns
        undated = origin & UNDATED > 0
        kept = (user != self._user) & (time <= self._until) & (~undated | (self._until == END))
        return _Events(user[kept], time[kept], target[kept], undated[kept])

    def _numbers(self, users: list[str]) -> np.ndarray:
        """Users who are not in the log follow those who are."""
        known, strangers = self.store.corpus.users, self._strangers
        numbers = known.indices(users)
        for place in np.flatnonzero(numbers < 0):
            numbers[place] = strangers.setdefault(users[place], len(known) + len(strangers))
        return numbers


def _by_item(log: Interactions, num_items: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each item's events begin, in an order that keeps them sorted by user and time."""
    keys = np.sort(log.item.numpy() << 32 | np.arange(len(log)))
    return keys.searchsorted(np.arange(num_items + 1) << 32), keys.astype(np.uint32)
