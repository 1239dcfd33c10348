"""The best items for each user, as tables of the caller's own ids."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch

from hsrec_geo.data import Corpus
from hsrec_geo.errors import check_count
from hsrec_geo.io.cells import sample
from hsrec_geo.loader import Query
from hsrec_geo.ranking import Ranker
from hsrec_geo.ranking.lists import Lists, best_lists
from hsrec_geo.ranking.rules import Pairs, Rules
from hsrec_geo.serving.lists import Ids, item_list
from hsrec_geo.serving.requests import History, ask
from hsrec_geo.serving.rules import GivenRules, allowing
from hsrec_geo.serving.trained import Trained

logger = logging.getLogger(__name__)

BLOCK_USERS, BLOCK_ROWS = 4096, 2**18
"""Most users and most recommendations in one table of a stream."""


def recommend(
    trained: Trained, query: Query, k: int, given: GivenRules, filter_seen: bool | None = None
) -> Iterator[pd.DataFrame]:
    """Each user's best `k` items, in one or more tables of bounded size."""
    check_count("k", k)
    rules = given.read(trained.attributes, query.ids)
    return _tables(trained.corpus, trained.filtering(filter_seen), query, k, rules)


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
    passes, own = allowing(listed, query.ids, np.ones_like(corpus.available))
    rules = Rules(len(passes), passes, own, whole=True)
    return _tables(corpus, trained.filtering(False, False), query, max(1, rules.width), rules)


def titles(corpus: Corpus, item: np.ndarray) -> dict[str, np.ndarray]:
    """The column of these items' titles, or no column if the catalogue has none."""
    return {"title": corpus.titles[item]} if any(corpus.titles) else {}


def _tables(
    corpus: Corpus, ranker: Ranker, query: Query, k: int, rules: Rules
) -> Iterator[pd.DataFrame]:
    cold, users = query.cold.cpu().numpy(), query.ids
    if marked := cold.any():
        logger.warning("No usable history, so popular items, for %s", sample(users[cold]))
    size = max(1, min(BLOCK_USERS, BLOCK_ROWS // max(1, min(k, rules.width))))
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
def best_items(ranker: Ranker, query: Query, block: slice, k: int, rules: Rules) -> Lists:
    """The lists of a block of a query's rows."""
    nothing = np.empty(0, np.int64)
    parts = [Lists(nothing, nothing, nothing, np.empty(0))]
    for chunk in ranker.chunks(query[block], rules.width if rules.listed else None):
        chunk = chunk + block.start
        for rows in filter(len, (chunk[query.cold[chunk]], chunk[~query.cold[chunk]])):
            own, numbers = query[rows], rows.cpu().numpy()
            own_rules = rules.select(numbers, seen_items(ranker, own))
            best = best_lists(ranker.read(own), own_rules, len(own), k)
            parts.append(best._replace(row=numbers[best.row]))
    best = Lists(*map(np.concatenate, zip(*parts, strict=True)))
    order = best.row.argsort(kind="stable")
    return Lists(*(column[order] for column in best))


def seen_items(ranker: Ranker, query: Query) -> Pairs:
    """What is in a cart and, with the filter on, what a user has had."""
    history = query.history
    if not ranker.filter_seen:
        if query.cart is None or not ranker.filter_cart:
            return Pairs()
        history = replace(history, start=history.end - query.cart)
    return Pairs.of(*(part.cpu().numpy() for part in history.seen()))
