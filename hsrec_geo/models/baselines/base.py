"""What the baselines share: a score that is a sum of terms over the catalogue."""

from collections.abc import Iterator
from functools import reduce

import numpy as np
import torch
from torch import Tensor

from hsrec_geo.loader import Batch, Query
from hsrec_geo.models.base import Model, State
from hsrec_geo.models.baselines.matrices import CELLS
from hsrec_geo.models.config import required


class Baseline(Model):
    """A model without weights. Its scores follow from a `Query` with counts, and from its config.

    Without counts, an item's score is its number of training events.

    Attributes:
        validation_tables: As of how many times tables are built while settings are chosen.
    """

    reads_counts = True
    validation_tables = 4

    def terms(self, query: Query) -> dict[str, np.ndarray]:
        """The named parts ``[R, I]`` or ``[1, I]`` of the scores, for rows that share tables."""
        raise NotImplementedError

    def encode(self, batch: Batch) -> State:
        rows, length = batch.item.shape
        nothing = self.popularity.new_empty(rows, length if batch.last is None else 1, 0)
        return State(nothing, batch=batch)

    def score(self, state: State, items: Tensor | None = None) -> Tensor:
        return self._scores(state, items, apart=False)["all"]

    def score_terms(self, state: State, items: Tensor) -> dict[str, Tensor]:
        return self._scores(state, items, apart=True)

    def _scores(self, state: State, items: Tensor | None, apart: bool) -> dict[str, Tensor]:
        query, shape = state.inputs.query, state.query.shape[:2]
        if query is None or query.counts is None:
            count = self.popularity if items is None else self.popularity[items]
            return {"trend" if apart else "all": count.expand(*shape, -1).float()}
        width = self.num_items if items is None else items.size(-1)
        index = None if items is None else items.cpu().expand(*shape, -1)[:, 0].numpy()
        scores: dict[str, np.ndarray] = {}
        for rows in self._blocks(query):
            terms = self.terms(query[torch.from_numpy(rows)])
            if index is not None:
                terms = {name: np.take_along_axis(x, index[rows], 1) for name, x in terms.items()}
            for name, term in (terms if apart else {"all": reduce(np.add, terms.values())}).items():
                scores.setdefault(name, np.empty((len(query), width), np.float32))[rows] = term
        return {name: torch.from_numpy(x)[:, None].to(self.device) for name, x in scores.items()}

    def _blocks(self, query: Query) -> Iterator[np.ndarray]:
        """Sets of rows that share tables, and are few enough to score the catalogue at once."""
        time = query.time if query.table_time is None else query.table_time
        table = np.zeros(len(query))
        if time is not None and self.needs_events:
            table = required(query.counts).log.before(time.cpu().numpy())
        size = max(1, CELLS // self.num_items)
        for own in np.unique(table):
            rows = np.flatnonzero(table == own)
            yield from np.split(rows, range(size, len(rows), size))
