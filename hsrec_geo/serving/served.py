"""All that answering a request takes."""

import sys
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from hsrec_geo.data import Records
from hsrec_geo.errors import InputError
from hsrec_geo.ranking.scorer import Scorer
from hsrec_geo.serving.attributes import Attributes
from hsrec_geo.serving.histories import HistoryStore

WARM_UP_AFTER = 32


class Served:
    """Only `histories` ever changes, so a request that holds one of these sees one whole model.

    Attributes:
        name: The model's.
        corpus: The catalogue, the facts, and the events that were saved with the model.
        histories: Those events, and the ones that were observed since.
        scorer: The model, ready to score.
    """

    if TYPE_CHECKING:

        @property
        def name(self) -> str: ...
        @property
        def corpus(self) -> Records: ...
        @property
        def histories(self) -> HistoryStore: ...
        @property
        def scorer(self) -> Scorer: ...

    def warm_up_is_due(self) -> bool:
        """Counts a single request. True, once, when so many have come that more are likely."""
        return next(self._single_requests) == WARM_UP_AFTER

    @cached_property
    def _single_requests(self) -> Iterator[int]:
        return iter(range(sys.maxsize))

    @cached_property
    def attributes(self) -> Attributes:
        return Attributes(self.corpus)

    @cached_property
    def unit_vectors(self) -> np.ndarray:
        """``[I, C]``, the items' vectors without their biases, of length 1 or 0."""
        if (vectors := self.scorer.vectors()) is None:
            raise InputError(f"the model {self.name} has no vectors: train hsrec or sasrec")
        return vectors[:, :-1] / np.linalg.norm(vectors[:, :-1], axis=1, keepdims=True).clip(1e-12)

    def titles(self, item: np.ndarray) -> dict[str, np.ndarray]:
        """The column of these items' titles, or no column if the catalogue has none."""
        return {"title": self.corpus.titles[item]} if self._titled else {}

    @cached_property
    def _titled(self) -> bool:
        return any(self.corpus.titles)
