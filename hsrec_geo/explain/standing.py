"""Where items stand in one user's list, or which rule keeps them out of it."""

from typing import NamedTuple

import numpy as np

from hsrec_geo.counts.query import ArrayQuery
from hsrec_geo.explain.explanation import TENTH, Exclusion
from hsrec_geo.ranking.lists import best_lists, true_scores
from hsrec_geo.ranking.quota import within_quotas
from hsrec_geo.ranking.rules import Pairs
from hsrec_geo.serving import Trained
from hsrec_geo.serving.rules import GivenRules


class Place(NamedTuple):
    """An item's score, and either its rank or why it has none."""

    score: float
    rank: int | None = None
    excluded: Exclusion | None = None
    rule: str | None = None


class Standing:
    """The list that `recommend` serves, and after it the other items by their exact scores.

    Args:
        trained: The model.
        query: One user's request.
        given: What the user may get.
        filter_seen: As for `recommend`.
        k: How long the served list is, if that is more than ten.

    Attributes:
        served: The items of that list, in order, with their scores.
    """

    def __init__(
        self,
        trained: Trained,
        query: ArrayQuery,
        given: GivenRules,
        filter_seen: bool | None,
        k: int,
    ) -> None:
        self.trained, self.given, scorer = trained, given, trained.scorer
        filter_seen = scorer.traits.filter_seen if filter_seen is None else filter_seen
        self.scores, self.seen = scorer.read(query), Pairs.of(*query.seen(filter_seen))
        self.rules = given.read(trained.attributes, query.ids).without(self.seen)
        best = best_lists(self.scores, self.rules, 1, max(k, TENTH))
        self.served: dict[int, float] = dict(
            zip(best.item.tolist(), best.score.tolist(), strict=True)
        )

    def of(self, items: list[int]) -> list[Place]:
        """The place of each item."""
        found = {item: Place(x, rank) for rank, (item, x) in enumerate(self.served.items(), 1)}
        if len(rest := np.array([item for item in items if item not in found], np.int64)):
            allowed = self.rules.allows(rest[None])[0]
            # Only a rank needs the scores of the whole catalogue.
            ranks = self._ranks() if allowed.any() else {}
            scores = self.exact(rest) + self.rules.boost(rest)
            for item, score, passes in zip(rest.tolist(), scores.tolist(), allowed, strict=True):
                if item in ranks:
                    found[item] = Place(score, ranks[item])
                else:
                    why = ("denied", "max_per") if passes else self._why_not(item)
                    found[item] = Place(score, None, *why)
        return [found[item] for item in items]

    def exact(self, items: np.ndarray) -> np.ndarray:
        """The scores of any items ``[N]``, under no rule."""
        return true_scores(self.scores, items[None], 1)[0]

    def _ranks(self) -> dict[int, int]:
        """Those of all items that pass the rules, were the list to go on."""
        allowed = self.rules.allows(np.arange(self.rules.num_items)[None])[0]
        allowed[list(self.served)] = False
        rivals = np.flatnonzero(allowed)
        order = (-self.exact(rivals) - self.rules.boost(rivals)).argsort(kind="stable")
        items = [*self.served, *rivals[order].tolist()]
        if self.rules.quotas:
            items = [items[place] for place in within_quotas(items, self.rules.quotas, len(items))]
        return dict(zip(items, range(1, len(items) + 1), strict=True))

    def _why_not(self, item: int) -> tuple[Exclusion, str | None]:
        if item in self.seen.index[1]:
            return "seen", None
        if not self.trained.corpus.available[item]:
            return "unavailable", None
        matching = self.given.matching(self.trained.attributes)
        return "denied", None if matching is True or matching[item] else "where"
