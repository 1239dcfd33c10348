"""The best items for each user, as tables of the caller's own ids."""

import logging
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from hsrec_geo.data import Corpus, Vocabulary
from hsrec_geo.errors import check_count
from hsrec_geo.io.cells import sample
from hsrec_geo.ranking import EXCLUDED, Ranker, top_k
from hsrec_geo.serving.lists import Ids, ItemList, item_list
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
    allowed = (
        None
        if allow is None
        else _marker(item_list(corpus, allow, "the allow list"), query, corpus)
    )
    denied = (
        None if deny is None else _marker(item_list(corpus, deny, "the deny list"), query, corpus)
    )

    def barred(rows: Tensor) -> Tensor:
        mask = torch.from_numpy(~corpus.available)
        mask = mask if allowed is None else mask | ~allowed(rows)
        return mask if denied is None else mask | denied(rows)

    return _tables(corpus, trained.filtering(filter_seen), query, k, barred)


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
    listed = item_list(corpus, candidates, "the candidates")
    if listed.user is not None and users is None and history is None:
        users = listed.user.unique().drop_null()
    query = ask(trained, users, history)
    most = len(listed.shared) + np.bincount(listed.pairs(Vocabulary(query.users))[0]).max(initial=1)
    marker = _marker(listed, query, corpus)
    return _tables(corpus, ranker, query, int(most), lambda rows: ~marker(rows))


def titles(corpus: Corpus, item: np.ndarray) -> dict[str, np.ndarray]:
    """The column of these items' titles, or no column if the catalogue has none."""
    return {"title": corpus.titles[item]} if any(corpus.titles) else {}


def _marker(listed: ItemList, query: Query, corpus: Corpus) -> Barred:
    """Marks the items that a list has for some rows of a query."""
    shared = torch.zeros(len(corpus.items), dtype=torch.bool)
    shared[listed.shared] = True
    row, item = listed.pairs(Vocabulary(query.users))
    ptr = np.searchsorted(row, np.arange(len(query) + 1))

    def marks(rows: Tensor) -> Tensor:
        mask = shared.repeat(len(rows), 1)
        for own, row in zip(mask.numpy(), rows.tolist(), strict=True):
            own[item[ptr[row] : ptr[row + 1]]] = True
        return mask

    return marks if len(row) else lambda _: shared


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
