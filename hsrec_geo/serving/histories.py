"""Every user's history, including what has happened since training."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

from hsrec_geo.counts import Counts
from hsrec_geo.counts.entries import spans
from hsrec_geo.data import EventArrays, Records
from hsrec_geo.data.events import NO_DATE, OBSERVED, UNDATED
from hsrec_geo.data.merging import DAY
from hsrec_geo.ranking.scorer import Traits

C = TypeVar("C", bound=Records)

FRESH = 4
"""A bit of `origin`, by which `write` knows the events that are new."""

_MOST_LIVE = 2_000
"""So many observed events, or a 200th of all, are counted one by one. Then all are counted anew."""


@dataclass(frozen=True)
class Learned:
    """What a model has learned of the events.

    Attributes:
        time: ``[U]``, as in `TrainingCutoff`.
        ties: ``[U]``, the same.
        summary: The counts of the events, if the model no longer holds them.
    """

    time: np.ndarray
    ties: np.ndarray
    summary: Mapping[str, np.ndarray]


class HistoryStore(Generic[C]):
    """The histories of a corpus, and on top of them those that have grown since.

    A call costs as much as the histories that it touches. Any number of threads may read while one
    writes: a user's history is replaced in one step.

    Args:
        corpus: The catalogue, and the events so far.
        traits: Those of the model that is served.
        learned: What it has learned of them.

    Attributes:
        observed: By item, the user, time, `target` and `origin` of each event written since.
    """

    def __init__(self, corpus: C, traits: Traits, learned: Learned) -> None:
        self.corpus, self.traits, self.learned = corpus, traits, learned
        self._lock, self._columns = threading.Lock(), corpus.events.columns()
        self._columns["step"] = corpus.events.step
        self._columns.setdefault("origin", np.zeros(len(corpus.events), np.int8))
        # An unknown user is number -1, and so gets the empty history that is added at the end.
        self._length = np.bincount(self._columns.pop("user"), minlength=len(corpus.users) + 1)
        self._end = self._length.cumsum()
        self._grown: dict[str, dict[str, np.ndarray]] = {}
        self.observed: dict[int, list[tuple[str, int, bool, int]]] = {}
        self._receipts: dict[int, None] = {}
        self._counts: Counts | None = None
        dated = self._columns["time"][self._columns["origin"] & UNDATED == 0]
        times = learned.summary.get("time", ()), dated
        self.newest = max([NO_DATE, *(int(np.max(own)) for own in times if len(own))])

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_counts": None, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    @property
    def counts(self) -> Counts:
        """Those of the events that the model has learned, and of all that were observed since."""
        if (counts := self._counts) is None:
            with self._lock:
                counts = self._counts = self._counts or self._count()
        return counts

    @property
    def has_events(self) -> bool:
        return bool(self._end[-1] or self._grown)

    @cached_property
    def dates_only(self) -> bool:
        """Whether the logged events have dates, but no times of day."""
        return not (self._columns["time"][self._columns["origin"] == 0] % DAY).any()

    @cached_property
    def newest_logged(self) -> int:
        """The time of the newest event that came from a log."""
        return int(self._columns["time"][self._columns["origin"] == 0].max(initial=NO_DATE))

    def has_receipt(self, receipt: int) -> bool:
        """Whether a batch with this digest was written."""
        return receipt in self._receipts or self.corpus.ledger.holds(receipt)

    def add_receipts(self, receipts: Sequence[int]) -> None:
        """Notes batches that were written without theirs."""
        self._receipts |= dict.fromkeys(receipts)

    def read(self, users: Sequence[str]) -> EventArrays:
        """The events of these users, who are numbered by their place in `users`."""
        number = self.corpus.users.indices(users)
        if len(users) == 1:
            end = self._end[number[0]]
            own = slice(end - self._length[number[0]], end)
            held = self._grown.get(users[0]) or {k: x[own] for k, x in self._columns.items()}
            return EventArrays(user=np.zeros(len(held["item"]), np.int64), **held)
        grown = {row: self._grown[user] for row, user in enumerate(users) if user in self._grown}
        number[list(grown)] = -1
        row, index = spans(self._end[number] - self._length[number], self._end[number])
        parts = [{name: column[index] for name, column in self._columns.items()} | {"user": row}]
        parts += [own | {"user": np.full(len(own["item"]), row)} for row, own in grown.items()]
        names = parts[0].keys() - {"step"}
        return EventArrays.sort(**{k: np.concatenate([part[k] for part in parts]) for k in names})

    def write(self, users: Sequence[str], events: EventArrays, receipt: int | None) -> None:
        """Replaces histories with `events`, which are numbered as `read` numbers them."""
        blank = np.zeros(len(events), np.int8)
        columns: dict[str, Any] = {"rating": blank + np.float32("nan"), "origin": blank}
        columns |= events.columns() | {"step": events.step}
        fresh, columns["origin"] = columns["origin"] & FRESH > 0, columns["origin"] & ~FRESH
        ptr = np.searchsorted(columns["user"], np.arange(len(users) + 1))
        with self._lock:
            for user, start, end in zip(users, ptr, ptr[1:], strict=False):
                if start < end:
                    self._grown[user] = {
                        key: columns[key][start:end].copy() for key in self._columns
                    }
            names = "item", "user", "time", "target", "origin"
            for item, row, *rest in zip(*(columns[x][fresh].tolist() for x in names), strict=True):
                self.observed.setdefault(item, []).append((users[row], *rest))
            if receipt is not None:
                self._receipts[receipt] = None
            self.newest = int(
                columns["time"][columns["origin"] & UNDATED == 0].max(initial=self.newest)
            )
            counts = self._counts and self._observing(self._counts, events, fresh)
            self._counts = (
                None if counts is None or self._too_many(counts.events.shape[1]) else counts
            )

    def materialised(self) -> C:
        """The corpus with all that was written since. New users follow the old."""
        if not self._grown and not self._receipts:
            return self.corpus
        ledger = self.corpus.ledger.with_receipts(list(self._receipts))
        if not self._grown:
            return replace(self.corpus, ledger=ledger)
        users = self.corpus.users.extend(list(self._grown))
        return self.corpus.with_events(self.read(users.ids().tolist()), users=users, ledger=ledger)

    def _count(self) -> Counts:
        corpus, traits = self.materialised(), self.traits
        events = log = corpus.events
        origin = np.zeros(len(events), np.int8) if events.origin is None else events.origin
        live, logged = origin & OBSERVED > 0, np.ones(len(events), bool)
        if live.any() or not traits.refit:
            learned = events.up_to(self.learned.time, self.learned.ties)
            live &= ~learned
            # The validation events of a split that was not refitted are history, but not counted.
            logged = ~live & (learned | traits.refit)
        if self._too_many(int(live.sum())):
            time = np.where(live, self._counted_at(events), events.time)
            log, logged, live = replace(events, time=time), logged | live, live & False
        log = log if logged.all() else log.select(logged)
        counts = traits.counting.counts(corpus, log, traits.known_items, self.learned.summary)
        return self._observing(counts, events, live)

    def _too_many(self, live: int) -> bool:
        return not self.learned.summary and live > max(_MOST_LIVE, int(self._end[-1]) // 200)

    def _observing(self, counts: Counts, events: EventArrays, fresh: np.ndarray) -> Counts:
        if not fresh.any():
            return counts
        log = self.traits.counting.log(events, len(self.corpus.items))
        return counts.observing(log, np.flatnonzero(fresh), self._counted_at(events)[fresh])

    def _counted_at(self, events: EventArrays) -> np.ndarray:
        """An event that came without a time counts as of the newest that has one."""
        if not self.corpus.timed:
            return np.full(len(events), self.newest if self.traits.counting.period else DAY)
        assert events.origin is not None
        return np.where(events.origin & UNDATED > 0, self.newest, events.time)
