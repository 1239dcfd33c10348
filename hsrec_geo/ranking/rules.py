"""Which items each row of a request may get, and what is added to their scores."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from hsrec_geo.counts.candidates import WHOLE_CATALOGUE
from hsrec_geo.counts.entries import cells, spans
from hsrec_geo.ranking.quota import Quota

EXCLUDED = -np.inf
"""The score of an item that may not be recommended."""

_NONE = np.empty(0, np.int64)


@dataclass(frozen=True)
class Pairs:
    """A set of pairs of a row and an item, as the sorted `keys` ``row << 32 | item``."""

    keys: np.ndarray = field(default_factory=lambda: _NONE)

    @classmethod
    def of(cls, row: np.ndarray, item: np.ndarray) -> Self:
        (keys := row << 32 | item).sort()
        return cls(keys)

    def __len__(self) -> int:
        return len(self.keys)

    def __or__(self, other: Self) -> Self:
        return type(self)(np.sort(np.append(self.keys, other.keys))) if len(self) else other

    def __getitem__(self, rows: np.ndarray) -> Self:
        """The pairs of some rows, which are numbered by their place."""
        if not len(self):
            return self
        row, index = spans(*self.keys.searchsorted([rows << 32, rows + 1 << 32]))
        return type(self)(row << 32 | self.keys[index] & 0xFFFFFFFF)

    @property
    def index(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows and the items."""
        return self.keys >> 32, self.keys & 0xFFFFFFFF

    def grid(self, rows: int) -> np.ndarray:
        """``[R, N]``, each row's items, padded with -1."""
        row, item = self.index
        place = np.arange(len(row)) - row.searchsorted(row)
        items = np.full((rows, place.max(initial=-1) + 1), -1)
        items[row, place] = item
        return items

    def holds(self, items: np.ndarray) -> np.ndarray:
        """Marks those of each row's `items` ``[R, N]`` that are in the set, if it has any."""
        sought = cells(items, 1 << 32)
        return self.keys.take(self.keys.searchsorted(sought), mode="clip") == sought


@dataclass(frozen=True)
class Rules:
    """A row may get the items that `passes` marks and its `own`, unless they are `barred`.

    Attributes:
        num_items: Size of the catalogue.
        passes: ``[I]``, the items that every row may get. None is all.
        own: Further items that single rows may get.
        barred: Items that single rows may not get.
        boosted: ``[B]``, in ascending order, the items whose scores change.
        boosts: ``[B]``, what is added to those.
        quotas: Limits on the items of one kind in a list.
        whole: Whether every item that passes is a candidate, however many do.
        repeats: Whether any item of a row's own history may be among them.
    """

    num_items: int
    passes: np.ndarray | None = None
    own: Pairs = field(default_factory=Pairs)
    barred: Pairs = field(default_factory=Pairs)
    boosted: np.ndarray = field(default_factory=lambda: _NONE)
    boosts: np.ndarray = field(default_factory=lambda: _NONE)
    quotas: tuple[Quota, ...] = ()
    whole: bool = False
    repeats: bool = True

    def __getitem__(self, rows: np.ndarray) -> Self:
        """The rules of some rows, which are numbered by their place."""
        return replace(self, own=self.own[rows], barred=self.barred[rows])

    def without(self, pairs: Pairs, repeats: bool = True) -> Self:
        """The same, with further items `barred`. Without `repeats`, they are whole histories."""
        return replace(self, barred=self.barred | pairs, repeats=repeats)

    @property
    def shared(self) -> int:
        """How many items every row may get, unless they are `barred`."""
        return self.num_items if self.passes is None else int(np.count_nonzero(self.passes))

    @property
    def width(self) -> int:
        """The most items that pass in one row."""
        return self.shared + (int(np.bincount(self.own.index[0]).max()) if len(self.own) else 0)

    @property
    def listed(self) -> bool:
        """Whether the items that pass are the candidates, so that nothing need be retrieved."""
        return self.whole or self.shared <= WHOLE_CATALOGUE

    def listing(self, rows: int) -> np.ndarray:
        """The items that pass: ``[1, N]``, or each row's ``[R, N]``, padded with -1."""
        shared = np.arange(self.num_items) if self.passes is None else np.flatnonzero(self.passes)
        if not len(self.own):
            return shared[None]
        return np.sort(np.hstack([np.tile(shared, (rows, 1)), self.own.grid(rows)]))

    def on_draft(self, draft: np.ndarray) -> np.ndarray:
        """Excludes items from a `draft` ``[R, I]``, and lowers those that a boost lowers, in place.

        An item that a boost raises is a candidate anyway, and should take no other's place.
        """
        if self.passes is not None:
            own = draft[self.own.index]
            np.copyto(draft, EXCLUDED, where=~self.passes)
            draft[self.own.index] = own
        if len(self.boosted):
            draft[:, self.boosted] += np.minimum(self.boosts, 0)
        draft[self.barred.index] = EXCLUDED
        return draft

    def allows(self, items: np.ndarray) -> np.ndarray:
        """Marks those of each row's `items` ``[R, N]`` that it may get. -1 is no item."""
        allowed = items >= 0
        if self.passes is not None:
            allowed &= self.passes[items] | (len(self.own) > 0 and self.own.holds(items))
        return allowed & ~self.barred.holds(items) if len(self.barred) else allowed

    def boost(self, items: np.ndarray) -> np.ndarray:
        """What is added to the scores of any `items`."""
        place = self.boosted.searchsorted(items)
        return np.append(self.boosts, 0)[place] * (np.append(self.boosted, -1)[place] == items)

    def on_scores(self, scores: np.ndarray, items: np.ndarray) -> np.ndarray:
        """The `scores` of each row's `items` ``[R, N]``, boosted or `EXCLUDED`."""
        scores = scores + self.boost(items) if len(self.boosted) else scores
        return np.where(self.allows(items), scores, EXCLUDED)
