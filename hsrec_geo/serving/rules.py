"""Which items each user of a request may get."""

import numpy as np
import torch
from torch import Tensor

from hsrec_geo.data import Vocabulary
from hsrec_geo.loader import Query
from hsrec_geo.ranking import EXCLUDED
from hsrec_geo.ranking.ranker import exclude
from hsrec_geo.serving.lists import ItemList

_SHORT_LIST = 512


class Rules:
    """Availability, an allow list and a deny list, for the rows of a query.

    A short allow list gives the candidates, and so does any with `exact`. A long one bars the rest.

    Attributes:
        listed: Whether it gives the candidates.
        width: The most candidates that a row has.
    """

    def __init__(
        self,
        query: Query,
        available: np.ndarray,
        allow: ItemList | None = None,
        deny: ItemList | None = None,
        exact: bool = False,
    ) -> None:
        self.allow = None if allow is None else _ByRow(allow, query)
        self.deny = None if deny is None else _ByRow(deny, query)
        self.barred = torch.from_numpy(~available)
        if deny is not None:
            self.barred[deny.shared] = True
        self.width, self.listed = len(available), False
        if self.allow is not None:
            most = len(self.allow.shared) + int(np.diff(self.allow.ptr).max(initial=0))
            if exact or most <= _SHORT_LIST:
                self.width, self.listed = max(1, most), True

    def candidates(self, rows: Tensor) -> Tensor | None:
        """The allowed items: ``[N]``, or ``[R, N]``, padded with 0. None stands for all."""
        if self.allow is None or not self.listed:
            return None
        shared = torch.from_numpy(self.allow.shared).to(rows.device)
        if len(shared) == self.width:
            return shared
        row, place, item = self.allow.entries(rows)
        own = rows.new_zeros(len(rows), int(place.max()) + 1 if len(place) else 1)
        return torch.cat([shared.expand(len(rows), -1), own.index_put_((row, place), item)], dim=1)

    def apply(self, scores: Tensor, rows: Tensor, items: Tensor | None) -> Tensor:
        """Excludes what these rows may not get from the scores of their `candidates`."""
        barred = self.barred.to(scores.device)
        barred = barred if items is None else barred[items]
        if self.allow is not None and barred.dim() == 2:
            count = len(self.allow.shared) + np.diff(self.allow.ptr)[rows.cpu().numpy(), None]
            barred |= torch.from_numpy(np.arange(barred.size(1)) >= count).to(scores.device)
        if self.allow is not None and not self.listed:
            allowed = torch.zeros_like(scores, dtype=torch.bool)
            row, _, item = self.allow.entries(rows)
            allowed[:, self.allow.shared] = allowed[row, item] = True
            barred = barred | ~allowed
        if barred.any():
            scores = scores.masked_fill(barred, EXCLUDED)
        if self.deny is None:
            return scores
        row, _, item = self.deny.entries(rows)
        return exclude(scores, items, row, item)


class _ByRow:
    """A list's entries: those of every row, and row `r`'s own, `item[ptr[r] : ptr[r + 1]]`."""

    def __init__(self, listed: ItemList, query: Query) -> None:
        self.shared = listed.shared
        row, self.item = listed.pairs(Vocabulary(query.ids))
        self.ptr = np.searchsorted(row, np.arange(len(query) + 1))

    def entries(self, rows: Tensor) -> tuple[Tensor, ...]:
        """The place among `rows`, the place in its row and the item of each of their entries."""
        first, count = self.ptr[index := rows.cpu().numpy()], np.diff(self.ptr)[index]
        row = np.repeat(np.arange(len(index)), count)
        place = np.arange(len(row)) - (count.cumsum() - count)[row]
        parts = row, place, self.item[first[row] + place]
        return tuple(torch.from_numpy(part).to(rows.device) for part in parts)
