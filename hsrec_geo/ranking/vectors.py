"""The scores of a model whose learned part is an inner product, with torch or without."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from hsrec_geo.counts.query import ArrayQuery
from hsrec_geo.counts.terms.reading import Reading
from hsrec_geo.ranking.catalogue import Catalogue, Encoding
from hsrec_geo.ranking.kept import MOST_EVENTS, KeptEncodings
from hsrec_geo.ranking.rules import EXCLUDED, Rules
from hsrec_geo.ranking.scorer import Scorer, Traits
from hsrec_geo.ranking.scores import Scores, best_columns, check_finite, columns

_SURPLUS, _MOST_FETCHED = 4, 2**14
"""An index is asked for so many items for each that is wanted, or else not at all."""

_GATED = 2**12
"""So many candidates pass the gates at once, which keeps their values in the cache."""


class Network(Protocol):
    """The two things that such a model's layers do.

    Attributes:
        built_in: Whether it is one of ours, which read no more than `encoder_inputs` holds.
    """

    built_in: bool

    def encode(self, query: ArrayQuery) -> Encoding:
        """Reads histories, none of which is empty."""

    def gate(self, values: np.ndarray, context: np.ndarray) -> np.ndarray:
        """``[R, N]``, the scores for what `Reading.inputs` returned."""

    def warm_up(self) -> None:
        """Prepares now for single requests."""

    def clear(self) -> None:
        """Drops whatever it has kept of earlier requests."""


class VectorScorer(Scorer):
    """Retrieves by the inner product and by the counts, and lets the gates weigh them.

    Args:
        traits: The model's.
        catalogue: Its items.
        network: Its layers.
        kept: What those have read of some users, as by `read_ahead`.
    """

    def __init__(
        self,
        traits: Traits,
        catalogue: Catalogue,
        network: Network,
        kept: KeptEncodings | None = None,
    ) -> None:
        super().__init__(traits, catalogue.popularity)
        self.catalogue, self.network, self.kept = catalogue, network, kept

    @property
    def indexed(self) -> bool:
        return self.catalogue.indexed

    def encode(self, query: ArrayQuery) -> "_VectorScores":
        return _VectorScores(self, query)

    def vectors(self) -> np.ndarray:
        return self.catalogue.vectors

    def users(self, query: ArrayQuery) -> Encoding:
        """The encoding of some requests, none of which is cold."""
        if (kept := self.kept) is None:
            return self.network.encode(query)
        return kept.encode(query, self.network.encode, self.traits.max_length)

    def read_ahead(self, everyone: ArrayQuery) -> KeptEncodings | None:
        """The encodings of the users who were last active."""
        width, time = self.traits.max_length, everyone.events.time
        latest = np.argsort(-time[everyone.end - 1], kind="stable")
        query = everyone[latest[np.minimum(everyone.length[latest], width).cumsum() <= MOST_EVENTS]]
        if not (len(query) and self.network.built_in):
            return None
        return KeptEncodings.of((query[rows] for rows in self.chunks(query, 1)), self.users, width)

    def warm_up(self, everyone: Callable[[], ArrayQuery]) -> None:
        self.network.warm_up()
        self.catalogue.warm_up()
        self.kept = self.kept or self.read_ahead(everyone())

    def clear(self) -> None:
        super().clear()
        self.network.clear()
        self.kept = None


class _VectorScores(Scores):
    def __init__(self, scorer: VectorScorer, query: ArrayQuery) -> None:
        self.scorer, traits = scorer, scorer.traits
        self.users, self.reading = scorer.users(query), None
        check_finite(self.users.dense)
        if traits.terms and query.counts is not None:  # Validation judges the weights alone.
            request = query.request(traits.clock, traits.counting.ordered)
            self.reading = Reading(request, traits.terms, traits.clock)

    def draft(self) -> np.ndarray:
        return self.scorer.catalogue.products(self.users)

    def shortlist(self, rules: Rules, count: int) -> np.ndarray:
        if not self.scorer.indexed:
            return super().shortlist(rules, count)
        # The index knows no rules, so it is asked for enough to make up for what they take away.
        barred = int(np.bincount(rules.barred.index[0]).max(initial=0))
        fetched = (_SURPLUS * count + barred) * rules.num_items // max(rules.shared, 1)
        if fetched <= _MOST_FETCHED:
            items, scores = self.scorer.catalogue.nearest(self.users, fetched)
            scores = scores + np.minimum(rules.boost(items), 0) if len(rules.boosted) else scores
            scores = np.where(rules.allows(items), scores, EXCLUDED)
            best = best_columns(scores, count)
            found = np.where(best < 0, -1, columns(items, best))
            return np.hstack([found, rules.own.grid(len(items))]) if len(rules.own) else found
        return super().shortlist(rules, count)

    def centred(self, items: np.ndarray) -> np.ndarray:
        """The learned scores of each row's `items` ``[R, N]``, less that of the mean item."""
        return self._learned(items) - self.users.mean[:, None]

    def of(self, items: np.ndarray) -> np.ndarray:
        rows, gate = len(self.users.mean), self.scorer.network.gate
        items = items if len(items) == rows else items.repeat(rows, axis=0)
        if self.reading is None:
            return self._learned(items)
        values, context = self.reading.inputs(items, self.centred(items), self.scorer.popularity)
        size = max(1, _GATED // items.shape[1])
        blocks = [slice(first, first + size) for first in range(0, len(items), size)]
        return np.concatenate([gate(values[:, rows], context[:, rows]) for rows in blocks])

    def offers(self, repeats: bool) -> list[np.ndarray]:
        return [] if self.reading is None else self.reading.offers(repeats)

    def _learned(self, items: np.ndarray) -> np.ndarray:
        catalogue = self.scorer.catalogue
        if "drafted" in vars(self) or 16 * items.shape[1] > len(catalogue):
            return super().of(items)
        return catalogue.products_of(self.users, items)
