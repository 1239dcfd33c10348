"""Every user's history, including what has happened since training."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from hsrec_geo.data import Corpus, Interactions
from hsrec_geo.data.merging import DAY


class HistoryStore:
    """The histories of a corpus, and on top of them those that have grown since.

    A call costs as much as the histories that it touches. Any number of threads may read while one
    writes: a user's history is replaced in one step.

    Args:
        corpus: The catalogue, and the events so far.
    """

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self._columns = corpus.interactions.columns()
        self._columns.setdefault("origin", np.zeros(len(corpus.interactions), np.int8))
        # An unknown user is number -1, and so gets the empty history that is added at the end.
        self._length = np.bincount(self._columns.pop("user"), minlength=len(corpus.users) + 1)
        self._end = self._length.cumsum()
        self._grown: dict[str, dict[str, np.ndarray]] = {}
        self._receipts: dict[int, None] = {}

    @property
    def has_events(self) -> bool:
        return bool(self._end[-1] or self._grown)

    @cached_property
    def dates_only(self) -> bool:
        """Whether the logged events have dates, but no times of day."""
        return not (self._columns["time"][self._columns["origin"] == 0] % DAY).any()

    def has_receipt(self, receipt: int) -> bool:
        """Whether a batch with this digest was written."""
        return receipt in self._receipts or receipt in self.corpus.ledger.receipts

    def read(self, users: Sequence[str]) -> Interactions:
        """The events of these users, who are numbered by their place in `users`."""
        grown = {row: self._grown[user] for row, user in enumerate(users) if user in self._grown}
        number = self.corpus.users.indices(users)
        number[list(grown)] = -1
        length = self._length[number]
        row = np.repeat(np.arange(len(users)), length)
        index = np.arange(len(row)) + (self._end[number] - length.cumsum())[row]

        parts = [{name: column[index] for name, column in self._columns.items()} | {"user": row}]
        parts += [own | {"user": np.full(len(own["item"]), row)} for row, own in grown.items()]
        return Interactions.sort(
            **{name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        )

    def write(self, users: Sequence[str], events: Interactions, receipt: int | None) -> None:
        """Replaces histories with `events`, which are numbered as `read` numbers them."""
        blank = np.zeros(len(events), np.int8)
        columns = {"rating": blank + np.float32("nan"), "origin": blank} | events.columns()
        ptr = np.searchsorted(columns["user"], np.arange(len(users) + 1))
        for user, start, end in zip(users, ptr, ptr[1:], strict=False):
            if start < end:
                self._grown[user] = {key: columns[key][start:end].copy() for key in self._columns}
        if receipt is not None:
            self._receipts[receipt] = None

    def materialised(self) -> Corpus:
        """The corpus with all that was written since. New users follow the old."""
        if not self._grown:
            return self.corpus
        users = self.corpus.users.extend(list(self._grown))
        ledger = self.corpus.ledger.with_receipts(list(self._receipts))
        return self.corpus.rebuild(self.read(users.ids().tolist()), users=users, ledger=ledger)
