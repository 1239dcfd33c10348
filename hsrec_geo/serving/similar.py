"""Items that are like a given one: by their vectors, their words, and who chose them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hsrec_geo.counts import Counts
from hsrec_geo.counts.log import END
from hsrec_geo.counts.people import OCCURRENCES
from hsrec_geo.errors import check_count
from hsrec_geo.ranking.lists import best_lists
from hsrec_geo.ranking.rules import Pairs
from hsrec_geo.ranking.scorer import CHUNK_SCORES
from hsrec_geo.ranking.scores import Scores
from hsrec_geo.serving.lists import Ids, item_numbers
from hsrec_geo.serving.rules import GivenRules
from hsrec_geo.serving.served import Served

_SHRINKAGE = 10
"""Added to each item's events, so that two rare items do not become alike by one meeting."""


def similar(served: Served, items: Ids, k: int, given: GivenRules) -> pd.DataFrame:
    """For each item, the `k` most similar ones that pass the rules."""
    check_count("k", k)
    corpus, unit = served.corpus, served.unit_vectors
    asked, rules = item_numbers(corpus, items), given.read(served.attributes, None)
    terms = [name for name in ("people", "words") if name in served.histories.traits.terms]
    counts = served.histories.counts if terms else None
    tables, size = [], max(1, CHUNK_SCORES // len(unit))
    for own in np.split(asked, range(size, len(asked), size)):
        scores = _Cosines(own, unit, counts, terms)
        # Nothing is known of an item without events, shared facts or words, and no cosine is.
        unrelated = Pairs.of(
            *np.nonzero((scores.drafted == 0) | (own[:, None] == range(len(unit))))
        )
        best = best_lists(scores, rules.without(unrelated), len(own), k)
        ids = corpus.items.ids(own[best.row]), corpus.items.ids(best.item)
        columns = {"item": ids[0], "rank": best.rank, "similar": ids[1]}
        columns["score"] = best.score.astype(float)
        tables.append(pd.DataFrame(columns | served.titles(best.item)))
    return pd.concat(tables, ignore_index=True)


class _Cosines(Scores):
    """The mean of the cosines of two items' vectors, and of those `terms` that the model has."""

    def __init__(
        self, items: np.ndarray, unit: np.ndarray, counts: Counts | None, terms: Sequence[str]
    ) -> None:
        self.items, self.unit, self.counts, self.terms = items, unit, counts, terms

    def draft(self) -> np.ndarray:
        total = self.unit[self.items] @ self.unit.T
        if self.counts is not None and "words" in self.terms:
            row, other, (cosine,) = self.counts.words.neighbours(self.items).entries()
            total[row, other] += cosine
        if self.counts is not None and "people" in self.terms:
            row, other, cosine = _met(self.counts, self.items)
            total[row, other] += cosine
        return total / (1 + len(self.terms))


def _met(counts: Counts, items: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """How often each item and its neighbours were chosen near each other, against their events."""
    row, other, value = counts.neighbours(items, END).entries()
    own, theirs = (counts.logged.events(x, END)[0] for x in (items[row], other))
    met = value.sum(0) * np.maximum(own / OCCURRENCES, 1)  # Only an item's latest events were read.
    return row, other, np.minimum(met / np.sqrt((own + _SHRINKAGE) * (theirs + _SHRINKAGE)), 1)
