"""From the rules of a request, as a caller gives them, to those that ranking applies."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from hsrec_geo.data import Vocabulary
from hsrec_geo.errors import InputError, check_count
from hsrec_geo.io.cells import to_ids
from hsrec_geo.ranking.quota import Quota
from hsrec_geo.ranking.rules import Pairs, Rules
from hsrec_geo.serving.attributes import Attributes
from hsrec_geo.serving.lists import Ids, ItemList, item_list, warn_skipped

Where = Mapping[str, Any]
"""For each attribute, one value or several, of which an item must have at least one."""

MOST_BOOST = 1e30
"""Scores are float32, which a larger boost could overflow."""


@dataclass(frozen=True)
class GivenRules:
    """The arguments of `Recommender.recommend` that say what may be listed."""

    allow: Ids | None = None
    deny: Ids | None = None
    where: Where | None = None
    max_per: Mapping[str, int] | None = None
    boost: Mapping[Any, float] | None = None

    def read(self, attributes: Attributes, users: np.ndarray | None) -> Rules:
        """The rules for a request's `users`, or for rows that are no users."""
        if all(rule is None for rule in vars(self).values()):
            return attributes.no_rules
        corpus, own, barred = attributes.corpus, Pairs(), Pairs()
        passes = self.matching(attributes) & corpus.available
        if self.deny is not None:
            denied = item_list(corpus, self.deny, "the deny list")
            passes[denied.shared], barred = False, _by_row(denied, users)
        if self.allow is not None:
            passes, own = allowing(item_list(corpus, self.allow, "the allow list"), users, passes)
        limits = _entries("max_per", self.max_per, '{"brand": 2}')
        for relation, most in limits:
            check_count(f"max_per of {relation!r}", most)
        quotas = tuple(Quota(most, *attributes.pairs(relation)) for relation, most in limits)
        boosts = _boosts(corpus.items, self.boost)
        return Rules(len(passes), None if passes.all() else passes, own, barred, *boosts, quotas)

    def matching(self, attributes: Attributes) -> Any:
        """``[I]``, marks the items that satisfy `where`. Without that, it is just True."""
        wanted = _entries("where", self.where, '{"category": ["Mugs"]}')
        return np.all([attributes.having(*entry) for entry in wanted], axis=0) if wanted else True


def allowing(
    allowed: ItemList, users: np.ndarray | None, passes: np.ndarray
) -> tuple[np.ndarray, Pairs]:
    """Of the items that `passes` marks, those that a list gives to everyone, and to one user."""
    shared, own = np.zeros_like(passes), _by_row(allowed, users)
    shared[allowed.shared] = True
    return shared & passes, Pairs(own.keys[passes[own.index[1]]])


def _by_row(listed: ItemList, users: np.ndarray | None) -> Pairs:
    if listed.user is None:
        return Pairs()
    if users is None:
        raise InputError("similar items are for no user, so give a list without a user column")
    return Pairs.of(*listed.pairs(Vocabulary(users)))


def _boosts(items: Vocabulary, boost: Any) -> tuple[np.ndarray, np.ndarray]:
    """The boosted items in ascending order, and their boosts."""
    if not (entries := _entries("boost", boost, '{"22423": 1.0}')):
        return np.empty(0, np.int64), np.empty(0)
    for item, amount in entries:
        if not isinstance(amount, Real) or not math.fabs(amount) <= MOST_BOOST:
            raise InputError(
                f'the boost of "{item}" must be a number within ±{MOST_BOOST:g}, not {amount!r}'
            )
    ids, amounts = zip(*entries, strict=True)
    numbers = items.indices(list(ids))
    warn_skipped(to_ids(list(ids)).filter(numbers < 0), "items in the boosts")
    boosted, first = np.unique(numbers, return_index=True)
    return boosted[boosted >= 0], np.array(amounts, float)[first[boosted >= 0]]


def _entries(name: str, given: Any, example: str) -> list[tuple[Any, Any]]:
    if given is not None and not hasattr(given, "items"):
        raise InputError(f"{name} takes a dict such as {example}, not a {type(given).__name__}")
    return [] if given is None else list(given.items())
