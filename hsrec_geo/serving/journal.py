"""Every user's history, including what has happened since training."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from hsrec_geo.data import Corpus, Interactions
from hsrec_geo.data.interactions import merge

UNDATED = -(2**62)
"""Where a history without times begins: in 1823, so that it is still known after saving."""


def is_dated(time: np.ndarray) -> np.ndarray:
    """Marks the times that are real, and not just an order."""
    return time > UNDATED + 2**40


class Journal:
    """The histories of a corpus, and on top of them those that have grown since.

    A call costs as much as the histories that it touches. Any number of threads may read while one
    writes: a user's history is replaced in one step.

    Args:
        corpus: The catalogue, and the events so far.
    """

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self._columns = corpus.interactions.columns()
        # An unknown user is number -1, and so gets the empty history that is added at the end.
        self._length = np.bincount(self._columns.pop("user"), minlength=len(corpus.users) + 1)
        self._end = self._length.cumsum()
        self._grown: dict[str, dict[str, np.ndarray]] = {}

    @property
    def has_events(self) -> bool:
        return bool(self._end[-1] or self._grown)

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

    def write(self, users: Sequence[str], events: Interactions) -> None:
        """Replaces histories with `events`, which are numbered as `read` numbers them."""
        columns = {"rating": np.full(len(events), np.nan, np.float32)} | events.columns()
        ptr = np.searchsorted(columns["user"], np.arange(len(users) + 1))
        for user, start, end in zip(users, ptr, ptr[1:], strict=False):
            if start < end:
                self._grown[user] = {key: columns[key][start:end].copy() for key in self._columns}

    def folded(self) -> Corpus:
        """The corpus with all that was written since. New users follow the old."""
        if not self._grown:
            return self.corpus
        users = self.corpus.users.extend(list(self._grown))
        return self.corpus.rebuild(self.read(users.ids().tolist()), users=users)


def append(held: Interactions, fresh: Interactions, *, timed: bool) -> Interactions:
    """Adds those fresh events that are not held already.

    Args:
        held: The events so far.
        fresh: More events.
        timed: Whether both have real times. If not, each user's fresh events follow straight on
            their own last one, whoever else is in the table.
    """
    events = merge(held, fresh, timed=timed)
    if timed or not len(fresh):
        return events
    user, step, time = events.user.numpy(), events.step.numpy(), events.time.numpy().copy()
    count = np.bincount(held.user.numpy(), minlength=user[-1] + 1)[user]
    first_fresh = np.searchsorted(user, user) + count
    added = np.arange(len(user)) >= first_fresh
    latest = np.where(count > 0, time[first_fresh - 1], UNDATED)
    time[added] = latest[added] + 1 + step[added] - step[first_fresh[added]]
    return replace(events, time=torch.from_numpy(time))
