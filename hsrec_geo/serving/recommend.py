"""The best items for each user, as tables of the caller's own ids."""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from hsrec_geo.counts.query import ArrayQuery
from hsrec_geo.errors import check_count
from hsrec_geo.io.cells import sample
from hsrec_geo.ranking.rules import Rules
from hsrec_geo.serving.frames import table
from hsrec_geo.serving.lists import Ids, item_list
from hsrec_geo.serving.requests import History, ask
from hsrec_geo.serving.rules import GivenRules, allowing
from hsrec_geo.serving.served import Served
from hsrec_geo.serving.warming import warm_up

logger = logging.getLogger(__name__)

BLOCK_USERS, BLOCK_ROWS = 4096, 2**18
"""Most users and most recommendations in one table of a stream."""


def recommend(
    served: Served, query: ArrayQuery, k: int, given: GivenRules, filter_seen: bool | None = None
) -> Iterator[pd.DataFrame]:
    """Each user's best `k` items, in one or more tables of bounded size."""
    check_count("k", k)
    rules = given.read(served.attributes, query.ids)
    filter_seen = served.histories.traits.filter_seen if filter_seen is None else filter_seen
    return _tables(served, query, k, rules, filter_seen)


def rank(
    served: Served, candidates: Any, users: Ids | None, history: History | None, **request: Any
) -> Iterator[pd.DataFrame]:
    """Scores and orders the candidates alone, seen and unavailable ones too.

    Args:
        served: The model.
        candidates: Items for every user, or a table of users and their own items.
        users: Whom to serve. By default, those whom `history` or else `candidates` names.
        history: As for `ask`.
        **request: `at` and `cart`, as for `ask`.
    """
    corpus = served.corpus
    listed = item_list(corpus, candidates, "the candidates")
    if listed.user is not None and users is None and history is None:
        users = listed.user.unique().drop_null()
    query = ask(served, users, history, **request)
    passes, own = allowing(listed, query.ids, np.ones_like(corpus.available))
    rules = Rules(len(passes), passes, own, whole=True)
    return _tables(served, query, max(1, rules.width), rules, None)


def _tables(
    served: Served, query: ArrayQuery, k: int, rules: Rules, filter_seen: bool | None
) -> Iterator[pd.DataFrame]:
    if len(query) == 1 and served.warm_up_is_due():
        warm_up(served)
    if marked := query.cold.any():
        cold = sample(query.ids[query.cold])
        logger.warning("No usable history, so popular items, for %s", cold)
    size = max(1, min(BLOCK_USERS, BLOCK_ROWS // max(1, min(k, rules.width))))
    for first in range(0, max(1, len(query)), size):
        block, own = query, rules
        if len(query) > size:
            rows = np.arange(first, min(first + size, len(query)))
            block, own = query[rows], rules[rows]
        best = served.scorer.lists(block, k, own, filter_seen)
        columns = {
            "user": block.ids[best.row],
            "rank": best.rank,
            "item": served.corpus.items.ids(best.item),
            "score": best.score.astype(float),
            **served.titles(best.item),
            **({"fallback": block.cold[best.row]} if marked else {}),
        }
        yield table(columns)
