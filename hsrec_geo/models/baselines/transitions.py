"""Counts of what followed what."""

from dataclasses import dataclass

import numpy as np

from hsrec_geo.counts import Log
from hsrec_geo.counts.log import END
from hsrec_geo.counts.people import REACH
from hsrec_geo.limits import SETTINGS
from hsrec_geo.loader import Query
from hsrec_geo.models.base import Domain
from hsrec_geo.models.baselines.collaborative import (
    Collaborative,
    CollaborativeConfig,
)
from hsrec_geo.models.baselines.config import searched
from hsrec_geo.models.baselines.matrices import Sparse, sparse, strongest
from hsrec_geo.models.config import required
from hsrec_geo.models.settings import bounded


@dataclass(frozen=True, kw_only=True)
class TransitionsConfig(CollaborativeConfig):
    """Two events of a user that are up to twelve apart count as one over their distance.

    Attributes:
        neighbours: How many successors each item keeps.
        backward: The weight of a transition in the other direction. Auto: by validation.
    """

    neighbours: int = bounded(200, 1, SETTINGS["neighbours"])
    backward: float | None = searched(0.5, (0.0, 0.2, 0.5, 1.0))


class Transitions(Collaborative):
    """Sums, over the user's decayed counts, the logarithm of how often an item followed each."""

    config: TransitionsConfig
    term, table_settings = "transitions", ("neighbours", "backward")

    def __init__(self, config: TransitionsConfig, domain: Domain) -> None:
        super().__init__(config, domain)

    def tabulate(self, log: Log) -> Sparse:
        after = sparse(log.item[:0], log.item[:0], 0, (log.num_items, log.num_items))
        for gap in range(1, REACH + 1):
            first, then = log.item[:-gap], log.item[gap:]
            pair = (log.user[:-gap] == log.user[gap:]) & (first != then)
            after += sparse(first[pair], then[pair], 1 / gap, after.shape)
        counts = after + after.T * np.float32(self.config.backward)
        return strongest(counts.log1p(), self.config.neighbours)

    def read(self, table: Sparse, profile: Sparse, query: Query) -> np.ndarray:
        counts = required(query.counts)
        source, other, time = counts.pairs
        until = END if query.time is None else int(query.time.min())
        if (live := time <= until).any():  # Observed events, which no table holds yet.
            weight = np.array([1, self.config.backward, 0.5]) @ counts.values[:, live]
            added = sparse(source[live], other[live], weight, table.shape)
            items = np.unique(profile.indices)
            profile, table = profile[:, items], (table[items].expm1() + added[items]).log1p()
        return super().read(table, profile, query)
