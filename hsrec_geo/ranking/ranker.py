"""Scoring candidates, or the catalogue, for queries."""

from collections.abc import Iterator

import torch
from torch import Tensor

from hsrec_geo.loader import Query
from hsrec_geo.models import Model, State
from hsrec_geo.ranking.order import EXCLUDED

CHUNK_SCORES = 2**21
CHUNK_EVENTS = 2**13
"""Most scores and input events in one chunk on the CPU, where it pays to stay within the caches."""

FEWEST_ROWS = 32
"""A catalogue that no cache holds is read once for at least this many histories."""


class Ranker:
    """Scores items for queries. It draws no random number, and threads may share it.

    Args:
        model: A trained model. Make a new ranker after its weights change.
        filter_seen: Whether items that a history already holds are excluded. By default, as the
            model was trained.
    """

    def __init__(self, model: Model, filter_seen: bool | None = None) -> None:
        model.prepare()
        self.model = model
        self.filter_seen = bool(model.config.filter_seen if filter_seen is None else filter_seen)

    def chunks(self, query: Query, width: int | None = None) -> Iterator[Tensor]:
        """Sets of rows, of like length, that are few enough to get `width` scores each at once."""
        model, length = self.model, query.history.length
        longest = int(length.max().clamp(1, model.config.max_length)) if len(query) else 1
        size = max(CHUNK_SCORES // (width or model.num_items), FEWEST_ROWS)
        size = max(1, min(size, CHUNK_EVENTS // longest)) * (1 if length.is_cpu else 32)
        return iter(length.argsort(stable=True).split(size) if len(query) else ())

    @torch.no_grad()
    def scores(
        self, query: Query, items: Tensor | None = None, state: State | None = None
    ) -> Tensor:
        """``[R, N]``. A cold user gets the items' popularity, and seen items `EXCLUDED`.

        Args:
            query: The requests.
            items: The only items to score: ``[N]``, or each row's own ``[R, N]``. By default, all.
            state: The encoding of the rows that are not cold, if the caller has it already.
        """
        cold, own = query.cold, items is not None and items.dim() == 2
        if not cold.any():
            scores = self._model_scores(query, items, state)
        else:
            counts = self.model.popularity if items is None else self.model.popularity[items]
            scores = counts.float().expand(len(query), -1).clone()
            if not cold.all():
                wanted = items[~cold] if items is not None and own else items
                scores[~cold] = self._model_scores(query[~cold], wanted, state)
        return exclude(scores, items, *query.history.seen()) if self.filter_seen else scores

    def _model_scores(self, query: Query, items: Tensor | None, state: State | None) -> Tensor:
        model = self.model
        state = state or model.encode(query.batch(model.config.max_length))
        items = items.unsqueeze(1) if items is not None and items.dim() == 2 else items
        scores = model.score(state, items).squeeze(1)
        if not scores.sum().isfinite():
            raise FloatingPointError("the model gave a score that is NaN or infinite")
        return scores


def exclude(scores: Tensor, items: Tensor | None, row: Tensor, item: Tensor) -> Tensor:
    """Sets some rows' scores of some items to `EXCLUDED`, in place. `items` is as in `Ranker`."""
    if items is None:
        return scores.index_put_((row, item), scores.new_tensor(EXCLUDED))
    rows = torch.arange(len(scores), device=scores.device).unsqueeze(1)
    return scores.masked_fill_(torch.isin(rows << 32 | items, row << 32 | item), EXCLUDED)
