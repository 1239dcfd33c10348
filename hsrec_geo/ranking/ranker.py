"""Scoring candidates, or the catalogue, for queries."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hsrec_geo.counts.candidates import SHORTLIST
from hsrec_geo.counts.query import ArrayQuery
from hsrec_geo.loader import Query
from hsrec_geo.models import Model
from hsrec_geo.models.config import required
from hsrec_geo.ranking.network import scorer_of
from hsrec_geo.ranking.rules import EXCLUDED, Rules
from hsrec_geo.ranking.scorer import Scorer, unseen
from hsrec_geo.ranking.vectors import VectorScorer


class Ranker:
    """Scores items for queries. It draws no random number, and threads may share it.

    Args:
        model: A trained model. Make a new ranker after its weights change.
        filter_seen: Whether items that a history already holds are excluded. By default, as the
            model was trained.
    """

    def __init__(self, model: Model, filter_seen: bool | None = None) -> None:
        model.prepare()
        self.model, self.filter_cart = model, True
        self.filter_seen = bool(model.config.filter_seen if filter_seen is None else filter_seen)

    def __getstate__(self) -> dict[str, Any]:
        return {name: x for name, x in vars(self).items() if name != "scorer"}

    @cached_property
    def scorer(self) -> Scorer:
        """The model as serving sees it."""
        return scorer_of(self.model)

    def chunks(self, query: Query, width: int | None = None) -> Iterator[Tensor]:
        """Sets of rows, of like length, that are few enough to get `width` scores each at once."""
        device = query.history.end.device
        times = 1 if device.type == "cpu" or self.model.reads_counts else 32
        rows = self.scorer.chunks(_outline(query), width, times)
        return (torch.from_numpy(own).to(device) for own in rows)

    @torch.no_grad()
    def scores(self, query: Query, items: Tensor | None = None, k: int = 0) -> Tensor:
        """``[R, N]``. A cold user gets what is popular now, and seen items `EXCLUDED`.

        Over the catalogue, a model may score only the candidates that it retrieves. The other items
        then follow those, in the order of its draft.

        Args:
            query: The requests.
            items: The only items to score: ``[N]``, or each row's own ``[R, N]``. By default, all.
            k: How many items a row must have true scores for.
        """
        model, warm, state = self.model, ~query.cold, None
        everyone = bool(warm.all())
        scores = None if everyone else self._popular(query, items)
        if everyone or warm.any():
            state = model.encode(
                (query if everyone else query[warm]).batch(model.config.max_length)
            )
            own = items if items is None or items.dim() == 1 else items[warm].unsqueeze(1)
            found = (model.draft(state) if own is None else model.score(state, own)).squeeze(1)
            if not found.sum().isfinite():
                raise FloatingPointError("the model gave a score that is NaN or infinite")
            scores = found if scores is None else scores.index_put_((warm,), found)
        scores = self.exclude_seen(required(scores), items, query)
        if state is None or items is not None:
            return scores
        if everyone:
            return model.refine(state, scores, k)
        return scores.index_put_((warm,), model.refine(state, scores[warm], k))

    def lists(self, query: Query, k: int) -> tuple[Tensor, Tensor]:
        """The items ``[R, k]`` that serving lists, padded with -1, and their scores."""
        best = self.scorer.lists(query.numpy(), k, Rules(self.model.num_items), self.filter_seen)
        items, scores = np.full((len(query), k), -1), np.full((len(query), k), EXCLUDED, np.float32)
        items[best.row, best.rank - 1], scores[best.row, best.rank - 1] = best.item, best.score
        return torch.from_numpy(items), torch.from_numpy(scores)

    def shortlist(self, query: Query) -> tuple[np.ndarray, Callable[[Tensor], Tensor]]:
        """The learned candidates ``[R, K]`` of an indexed model, and its `centred` scores."""
        arrays = replace(query.numpy(), counts=None)
        assert isinstance(self.scorer, VectorScorer)
        scores = self.scorer.encode(arrays)
        rules = unseen(Rules(self.model.num_items), arrays, self.filter_seen)
        return scores.shortlist(rules, SHORTLIST), lambda x: torch.from_numpy(
            scores.centred(x.numpy())
        )

    def exclude_seen(self, scores: Tensor, items: Tensor | None, query: Query) -> Tensor:
        """Excludes what is in a cart and, with the filter on, what a user has had."""
        history = query.history
        if self.filter_seen:
            return exclude(scores, items, *history.seen())
        if query.cart is None or not self.filter_cart:
            return scores
        return exclude(scores, items, *replace(history, start=history.end - query.cart).seen())

    def _popular(self, query: Query, items: Tensor | None) -> Tensor:
        every = torch.zeros(len(query), self.model.num_items, device=self.model.device)
        popular = self.scorer.popular(_outline(query[query.cold]))
        every[query.cold] = torch.from_numpy(popular).to(every)
        return every if items is None else every.gather(1, items.expand(len(query), -1))


def _outline(query: Query) -> ArrayQuery:
    """A query without its events, which a GPU would have to send back."""
    history = replace(query.history, events=query.history.events[query.history.end[:0]])
    return replace(query, history=history).numpy()


def exclude(scores: Tensor, items: Tensor | None, row: Tensor, item: Tensor) -> Tensor:
    """Sets some rows' scores of some items to `EXCLUDED`, in place. `items` is as in `Ranker`."""
    if items is None:
        return scores.index_put_((row, item), scores.new_tensor(EXCLUDED))
    rows = torch.arange(len(scores), device=scores.device).unsqueeze(1)
    return scores.masked_fill_(torch.isin(rows << 32 | items, row << 32 | item), EXCLUDED)
