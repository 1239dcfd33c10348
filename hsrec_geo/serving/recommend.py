"""The best items for each user, as tables of the caller's own ids."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from hsrec_geo.data import Corpus, Vocabulary
from hsrec_geo.errors import check_count
from hsrec_geo.io import read_events
from hsrec_geo.io.cells import sample
from hsrec_geo.ranking import EXCLUDED, Ranker, top_k
from hsrec_geo.serving.lists import Ids, is_table, item_mask, warn_skipped
from hsrec_geo.serving.query import History, Query, ask
from hsrec_geo.serving.trained import Trained

logger = logging.getLogger(__name__)

BLOCK_USERS, BLOCK_ROWS = 4096, 2**18
"""Most users and most recommendations in one table of a stream."""


class _Ranked(NamedTuple):
    """Flat lists of recommendations, sorted by row and rank."""

    row: np.ndarray
    rank: np.ndarray
    item: np.ndarray
    score: np.ndarray


Barred = Callable[[Tensor], Tensor]
"""Gives, for rows ``[R]`` of a query, the items that they may not get: ``[R, I]`` or ``[I]``."""


def recommend(
    trained: Trained,
    query: Query,
    k: int,
    allow: Ids | None = None,
    deny: Ids | None = None,
    filter_seen: bool | None = None,
) -> Iterator[pd.DataFrame]:
    """Each user's best `k` items, in one or more tables of bounded size."""
    check_count("k", k)
    corpus = trained.corpus
    barred = ~corpus.available
    if allow is not None:
        barred |= ~item_mask(corpus, allow, "the allow list")
    if deny is not None:
        barred |= item_mask(corpus, deny, "the deny list")
    mask = torch.from_numpy(barred)
    return _tables(corpus, trained.filtering(filter_seen), query, k, lambda _: mask)


def rank(
    trained: Trained, candidates: Any, users: Ids | None, history: History | None
) -> Iterator[pd.DataFrame]:
    """Orders all candidates, seen and unavailable ones too.

    Args:
        trained: The model.
        candidates: Items for every user, or a table of users and their own items.
        users: Whom to serve. By default, those whom `history` or else `candidates` names.
        history: As for `ask`.
    """
    corpus, ranker = trained.corpus, trained.filtering(False)
    if is_table(candidates):
        pairs = read_events(candidates, replace(corpus.schema, min_rating=None))
        if pairs.user is not None:
            named = pairs.user.unique() if users is None and history is None else users
            query = ask(trained, named, history)
            row, item = (
                Vocabulary(query.users).indices(pairs.user),
                corpus.items.indices(pairs.item),
            )
            warn_skipped(pairs.item.filter(item < 0), "items among the candidates")
            own = _OwnCandidates.of(row, item, len(query), len(corpus.items))
            return _tables(corpus, ranker, query, own.most, own.barred)
        candidates = pairs.item
    mask = torch.from_numpy(~item_mask(corpus, candidates, "the candidates"))
    count = max(1, int((~mask).sum()))
    return _tables(corpus, ranker, ask(trained, users, history), count, lambda _: mask)


def titles(corpus: Corpus, item: np.ndarray) -> dict[str, np.ndarray]:
    """The column of these items' titles, or no column if the catalogue has none."""
    return {"title": corpus.titles[item]} if any(corpus.titles) else {}


@dataclass(frozen=True)
class _OwnCandidates:
    """Row `r` may get only `item[ptr[r] : ptr[r + 1]]`."""

    item: np.ndarray
    ptr: np.ndarray
    num_items: int

    @classmethod
    def of(cls, row: np.ndarray, item: np.ndarray, rows: int, num_items: int) -> "_OwnCandidates":
        row, item = np.divmod(np.unique((row * num_items + item)[(row | item) >= 0]), num_items)
        return cls(item, np.searchsorted(row, np.arange(rows + 1)), num_items)

    @property
    def most(self) -> int:
        return int(np.diff(self.ptr).max(initial=1))

    def barred(self, rows: Tensor) -> Tensor:
        barred = np.ones((len(rows), self.num_items), bool)
        for mask, row in zip(barred, rows.tolist(), strict=True):
            mask[self.item[self.ptr[row] : self.ptr[row + 1]]] = False
        return torch.from_numpy(barred)


def _tables(
    corpus: Corpus, ranker: Ranker, query: Query, k: int, barred: Barred
) -> Iterator[pd.DataFrame]:
    empty = query.empty
    if marked := empty.any():
        logger.warning("No usable history, so popular items, for %s", sample(query.users[empty]))
    size = max(1, min(BLOCK_USERS, BLOCK_ROWS // min(k, len(corpus.items))))
    for first in range(0, max(1, len(query)), size):
        best = _best(ranker, query, slice(first, first + size), k, barred)
        columns = {
            "user": query.users[best.row],
            "rank": best.rank,
            "item": corpus.items.ids(best.item),
            "score": best.score,
            **titles(corpus, best.item),
            **({"fallback": empty[best.row]} if marked else {}),
        }
        yield pd.DataFrame(columns, copy=False)


@torch.inference_mode()
def _best(ranker: Ranker, query: Query, block: slice, k: int, barred: Barred) -> _Ranked:
    # Histories of like length are scored together, so that little is spent on padding.
    rows = query.histories[block].length.argsort(stable=True) + block.start
    histories = query.histories[rows]
    nothing = np.empty(0, np.int64)
    parts = [_Ranked(nothing, nothing, nothing, np.empty(0))]
    for chunk in ranker.chunks(histories):
        scores = ranker.scores(histories[chunk])
        if (mask := barred(rows[chunk])).any():
            scores = scores.masked_fill(mask.to(scores.device), EXCLUDED)
        row, *rest = top_k(scores, k)
        parts.append(_Ranked(*(part.cpu().numpy() for part in (rows[chunk][row], *rest))))
    best = _Ranked(*map(np.concatenate, zip(*parts, strict=True)))
    order = best.row.argsort(kind="stable")
    return _Ranked(*(column[order] for column in best))
