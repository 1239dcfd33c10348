"""Retrieve, score, apply the rules, and order."""

from typing import NamedTuple

import numpy as np

from hsrec_geo.counts.candidates import SHORTLIST, distinct_items
from hsrec_geo.ranking.quota import within_quotas
from hsrec_geo.ranking.rules import EXCLUDED, Rules
from hsrec_geo.ranking.scores import Scores, best_columns, check_finite, columns

_MOST_SCORES = 2**15
"""Most true scores that are computed at once. Each may rest on some dozens of values."""


class Lists(NamedTuple):
    """Flat lists of items, sorted by row and rank."""

    row: np.ndarray
    rank: np.ndarray
    item: np.ndarray
    score: np.ndarray


def best_lists(scores: Scores, rules: Rules, rows: int, k: int) -> Lists:
    """The best `k` items of each of `rows`. A list is full whenever enough items pass the rules."""
    listed, count = rules.listed, max(SHORTLIST, k)
    items = rules.listing(rows) if listed else _retrieved(scores, rules, rows, count)
    found = true_scores(scores, items, rows)
    items = items if len(items) == rows else items.repeat(rows, axis=0)
    found = rules.on_scores(found, items)
    while True:
        lists = ordered(items, found, rules, k)
        if listed or len(lists.row) == rows * k:
            return lists
        more = _further(scores, rules, items, lists, k, count)
        if not (more >= 0).any():
            return lists
        items = np.hstack([items, more])
        found = np.hstack([found, rules.on_scores(true_scores(scores, more, rows), more)])


def true_scores(scores: Scores, items: np.ndarray, rows: int) -> np.ndarray:
    """`Scores.of`, in bounded memory, for any number of items among which may be padding."""
    # Padding repeats an item of its row, and so gives no term more to do.
    items = np.where(items < 0, items.max(1, keepdims=True, initial=0), items)
    size = max(1, _MOST_SCORES // max(rows, 1))
    parts = [scores.of(items[:, first : first + size]) for first in range(0, items.shape[1], size)]
    found = parts[0] if len(parts) == 1 else np.hstack([np.empty((rows, 0), np.float32), *parts])
    return check_finite(found)


def ordered(items: np.ndarray, scores: np.ndarray, rules: Rules, k: int) -> Lists:
    """The best `k` of each row's `items` ``[R, N]`` within the quotas. The earlier wins a tie."""
    order = (-scores).argsort(axis=1, kind="stable")[:, : None if rules.quotas else k]
    items, scores = columns(items, order), columns(scores, order)
    kept = scores > EXCLUDED
    for own, marks in zip(items, kept, strict=True) if rules.quotas else ():
        places = within_quotas(own[marks].tolist(), rules.quotas, k)
        marks[:] = False
        marks[places] = True
    return Lists(kept.nonzero()[0], kept.cumsum(1)[kept], items[kept], scores[kept])


def _retrieved(scores: Scores, rules: Rules, rows: int, count: int) -> np.ndarray:
    # Where a filter takes away most of what the terms offer, the draft makes up for it.
    count *= 4 if 2 * rules.shared < rules.num_items else 1
    parts = [scores.shortlist(rules, count), *scores.offers(rules.repeats)]
    if len(rules.boosted):
        parts.append(np.tile(rules.boosted[rules.boosts > 0], (rows, 1)))
    items = np.concatenate(parts, axis=1)
    return distinct_items([np.where(rules.allows(items), items, -1)])


def _further(
    scores: Scores, rules: Rules, items: np.ndarray, lists: Lists, k: int, count: int
) -> np.ndarray:
    """For each list that is short, the best of the items that are untried and would fit in."""
    draft = rules.on_draft(scores.drafted.copy())
    for row, (own, tried) in enumerate(zip(draft, items, strict=True)):
        listed = lists.item[lists.row == row].tolist()
        own[tried[tried >= 0] if len(listed) < k else slice(None)] = EXCLUDED
        for quota in rules.quotas if len(listed) < k else ():
            own[quota.shut_out(listed)] = EXCLUDED
    return np.sort(best_columns(draft, count))
