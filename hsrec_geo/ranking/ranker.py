"""Scoring the catalogue for histories."""

from collections.abc import Iterator

import torch
from torch import Tensor

from hsrec_geo.loader import Histories
from hsrec_geo.models import Model, State
from hsrec_geo.ranking.order import EXCLUDED

CHUNK_SCORES = 2**21
CHUNK_EVENTS = 2**13
"""Most scores and input events in one chunk on the CPU, where it pays to stay within the caches."""

FEWEST_ROWS = 32
"""A catalogue that no cache holds is read once for at least this many histories."""


class Ranker:
    """Scores every item for histories. It draws no random number, and threads may share it.

    Args:
        model: A trained model. Make a new ranker after its weights change.
        filter_seen: Whether items that a history already holds are excluded. By default, as the
            model was trained.
    """

    def __init__(self, model: Model, filter_seen: bool | None = None) -> None:
        model.prepare()
        self.model = model
        self.filter_seen = bool(model.config.filter_seen if filter_seen is None else filter_seen)

    def chunks(self, histories: Histories) -> Iterator[slice]:
        """Runs of rows that are few enough to score at once."""
        model = self.model
        longest = int(histories.length.max().clamp(1, model.config.max_length)) if histories else 1
        size = max(
            1, min(max(CHUNK_SCORES // model.num_items, FEWEST_ROWS), CHUNK_EVENTS // longest)
        )
        size *= 1 if model.device.type == "cpu" else 32
        return (slice(first, first + size) for first in range(0, len(histories), size))

    @torch.no_grad()
    def scores(self, histories: Histories, state: State | None = None) -> Tensor:
        """``[R, I]``. An empty history gets the items' popularity, and seen items `EXCLUDED`.

        A caller who has already encoded the histories that are not empty may pass that `state`.
        """
        filled = histories.length > 0
        if filled.all():
            scores = self._model_scores(histories, state)
        else:
            scores = self.model.popularity.float().repeat(len(histories), 1)
            if filled.any():
                scores[filled] = self._model_scores(histories[filled], state)
        if self.filter_seen:
            scores[histories.seen()] = EXCLUDED
        return scores

    def _model_scores(self, histories: Histories, state: State | None) -> Tensor:
        model = self.model
        state = state or model.encode(histories.recent(model.config.max_length))
        scores = model.score(state).squeeze(1)
        if not scores.sum().isfinite():
            raise FloatingPointError("the model gave a score that is NaN or infinite")
        return scores
