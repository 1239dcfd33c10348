"""The best items for each user, as tables of the caller's own ids."""

import logging
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch

from hsrec_geo.data import Corpus
from hsrec_geo.errors import check_count
from hsrec_geo.io.cells import sample
from hsrec_geo.loader import Query
from hsrec_geo.ranking import Ranker, top_k
from hsrec_geo.serving.lists import Ids, item_list
from hsrec_geo.serving.requests import History, ask
from hsrec_geo.serving.rules import Rules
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
    rules = read_rules(trained.corpus, query, allow, deny)
    return _tables(trained.corpus, trained.filtering(filter_seen), query, k, rules)


def read_rules(
    corpus: Corpus, query: Query, allow: Ids | None = None, deny: Ids | None = None
) -> Rules:
    """The rules that a caller's arguments set."""
    allowed = None if allow is None else item_list(corpus, allow, "the allow list")
    denied = None if deny is None else item_list(corpus, deny, "the deny list")
    return Rules(query, corpus.available, allowed, denied)


def rank(
    trained: Trained, candidates: Any, users: Ids | None, history: History | None, **request: Any
) -> Iterator[pd.DataFrame]:
    """Scores and orders the candidates alone, seen and unavailable ones too.

    Args:
        trained: The model.
        candidates: Items for every user, or a table of users and their own items.
        users: Whom to serve. By default, those whom `history` or else `candidates` names.
        history: As for `ask`.
        **request: `at` and `cart`, as for `ask`.
    """
    corpus = trained.corpus
    listed = item_list(corpus, candidates, "the candidates")
    if listed.user is not None and users is None and history is None:
        users = listed.user.unique().drop_null()
    query = ask(trained, users, history, **request)
    rules = Rules(query, np.ones_like(corpus.available), listed, exact=True)
    return _tables(corpus, trained.filtering(False, False), query, rules.width, rules)


def titles(corpus: Corpus, item: np.ndarray) -> dict[str, np.ndarray]:
    """The column of these items' titles, or no column if the catalogue has none."""
    return {"title": corpus.titles[item]} if any(corpus.titles) else {}


def _tables(
    corpus: Corpus, ranker: Ranker, query: Query, k: int, rules: Rules
) -> Iterator[pd.DataFrame]:
    cold, users = query.cold.cpu().numpy(), query.ids
    if marked := cold.any():
        logger.warning("No usable history, so popular items, for %s", sample(users[cold]))
    size = max(1, min(BLOCK_USERS, BLOCK_ROWS // min(k, rules.width)))
    for first in range(0, max(1, len(query)), size):
        best = best_items(ranker, query, slice(first, first + size), k, rules)
        columns = {
            "user": users[best.row],
            "rank": best.rank,
            "item": corpus.items.ids(best.item),
            "score": best.score,
            **titles(corpus, best.item),
            **({"fallback": cold[best.row]} if marked else {}),
        }
        yield pd.DataFrame(columns, copy=False)


@torch.inference_mode()
def best_items(ranker: Ranker, query: Query, block: slice, k: int, rules: Rules) -> _Ranked:
    """The lists of a block of a query's rows."""
    nothing = np.empty(0, np.int64)
    parts = [_Ranked(nothing, nothing, nothing, np.empty(0))]
    for rows in ranker.chunks(query[block], rules.width if rules.listed else None):
        rows = rows + block.start
        items = rules.candidates(rows)
        scores = ranker.scores(
            query[rows], items, bar=partial(rules.apply, rows=rows, items=items), k=k
        )
        row, place, column, score = top_k(scores, k)
        item = column if items is None else items.expand(len(rows), -1)[row, column]
        parts.append(_Ranked(*(part.cpu().numpy() for part in (rows[row], place, item, score))))
    best = _Ranked(*map(np.concatenate, zip(*parts, strict=True)))
    order = best.row.argsort(kind="stable")
    return _Ranked(*(column[order] for column in best))
