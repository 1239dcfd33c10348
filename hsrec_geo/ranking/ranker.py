"""Scoring candidates, or the catalogue, for queries."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from hsrec_geo.counts.log import END
from hsrec_geo.loader import Query
from hsrec_geo.models import Model, State
from hsrec_geo.models.config import required
from hsrec_geo.ranking.rules import EXCLUDED
from hsrec_geo.ranking.scores import Scores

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
        self.model, self.filter_cart = model, True
        self.filter_seen = bool(model.config.filter_seen if filter_seen is None else filter_seen)

    def chunks(self, query: Query, width: int | None = None) -> Iterator[Tensor]:
        """Sets of rows, of like length, that are few enough to get `width` scores each at once."""
        model, length = self.model, query.history.length
        longest = int(length.max().clamp(1, model.config.max_length)) if len(query) else 1
        # A candidate of a model that reads counts has some dozens of values.
        scores = 16 * width if width and model.reads_counts else width or model.num_items
        size = max(CHUNK_SCORES // scores, 1 if width else FEWEST_ROWS)
        size = max(1, min(size, CHUNK_EVENTS // longest)) * (
            1 if length.is_cpu or model.reads_counts else 32
        )
        order = length.argsort(stable=True)
        if query.table_time is not None:
            order = order[query.table_time[order].argsort(stable=True)]
        return iter(order.split(size) if len(query) else ())

    @torch.no_grad()
    def scores(
        self,
        query: Query,
        items: Tensor | None = None,
        state: State | None = None,
        bar: Callable[[Tensor], Tensor] | None = None,
        k: int = 0,
    ) -> Tensor:
        """``[R, N]``. A cold user gets what is popular now, and seen items `EXCLUDED`.

        Over the catalogue, a model may score only the candidates that it retrieves. The other items
        then follow those, in the order of its draft.

        Args:
            query: The requests.
            items: The only items to score: ``[N]``, or each row's own ``[R, N]``. By default, all.
            state: The encoding of the rows that are not cold, if the caller has it already.
            bar: Excludes further items from scores, before any is retrieved.
            k: How many items a row must have true scores for.
        """
        model, warm = self.model, ~query.cold
        everyone = bool(warm.all())
        scores = None if everyone else self._popular(query, items)
        if everyone or warm.any():
            state = state or model.encode(
                (query if everyone else query[warm]).batch(model.config.max_length)
            )
            own = items if items is None or items.dim() == 1 else items[warm].unsqueeze(1)
            found = (model.draft(state) if own is None else model.score(state, own)).squeeze(1)
            if not found.sum().isfinite():
                raise FloatingPointError("the model gave a score that is NaN or infinite")
            scores = found if scores is None else scores.index_put_((warm,), found)
        scores = self.exclude_seen(required(scores), items, query)
        scores = scores if bar is None else bar(scores)
        if state is None or items is not None:
            return scores
        if everyone:
            return model.refine(state, scores, k)
        return scores.index_put_((warm,), model.refine(state, scores[warm], k))

    def read(self, query: Query) -> Scores:
        """The scores of some requests, which are all cold, or none."""
        return _Fixed(self._popular(query, None)) if query.cold[0] else _Eager(self.model, query)

    def exclude_seen(self, scores: Tensor, items: Tensor | None, query: Query) -> Tensor:
        """Excludes what is in a cart and, with the filter on, what a user has had."""
        history = query.history
        if self.filter_seen:
            return exclude(scores, items, *history.seen())
        if query.cart is None or not self.filter_cart:
            return scores
        return exclude(scores, items, *replace(history, start=history.end - query.cart).seen())

    def _popular(self, query: Query, items: Tensor | None) -> Tensor:
        model, counts, rows = self.model, query.counts, np.flatnonzero(query.cold.cpu())
        every = model.popularity.float().expand(len(query), -1).clone()
        if counts is not None and model.config.half_life:
            until = np.full(len(query), END) if query.time is None else query.time.cpu().numpy()
            now, catalogue = counts.latest(until[rows]), np.arange(model.num_items)[None]
            for moment in np.unique(now):
                decayed = counts.decayed(catalogue, np.array([moment]))[0][-1, 0]
                every[torch.from_numpy(rows[now == moment])] = torch.from_numpy(decayed).to(every)
        return every if items is None else every.gather(1, items.expand(len(query), -1))


class _Fixed(Scores):
    def __init__(self, scores: Tensor) -> None:
        self.drafted = scores.cpu().numpy()


class _Eager(Scores):
    """The scores of any model, by its own methods."""

    @torch.no_grad()
    def __init__(self, model: Model, query: Query) -> None:
        self.model, self.state = model, model.encode(query.batch(model.config.max_length))

    @torch.no_grad()
    def draft(self) -> np.ndarray:
        draft = self.model.draft(self.state)[:, 0]
        if not draft.sum().isfinite():
            raise FloatingPointError("the model gave a score that is NaN or infinite")
        return draft.cpu().numpy()

    @torch.no_grad()
    def of(self, items: np.ndarray) -> np.ndarray:
        if self.state.reading is None and "drafted" in vars(self):
            return super().of(items)
        own = torch.from_numpy(items).to(self.model.device)
        found = self.model.score(self.state, own[0] if len(own) == 1 else own.unsqueeze(1))
        return found[:, 0].cpu().numpy()

    def offers(self) -> list[np.ndarray]:
        return [] if self.state.reading is None else self.state.reading.offers()


def exclude(scores: Tensor, items: Tensor | None, row: Tensor, item: Tensor) -> Tensor:
    """Sets some rows' scores of some items to `EXCLUDED`, in place. `items` is as in `Ranker`."""
    if items is None:
        return scores.index_put_((row, item), scores.new_tensor(EXCLUDED))
    rows = torch.arange(len(scores), device=scores.device).unsqueeze(1)
    return scores.masked_fill_(torch.isin(rows << 32 | items, row << 32 | item), EXCLUDED)
