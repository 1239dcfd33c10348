"""Session-based nearest neighbours, weighted by recency (V-SKNN, Ludewig and Jannach, 2018)."""

from dataclasses import dataclass

import numpy as np

from hsrec_geo.counts import Log
from hsrec_geo.limits import SETTINGS
from hsrec_geo.loader import Query
from hsrec_geo.models.base import Domain
from hsrec_geo.models.baselines.collaborative import Collaborative, CollaborativeConfig
from hsrec_geo.models.baselines.config import searched
from hsrec_geo.models.baselines.matrices import (
    Sparse,
    last_events,
    nearest,
    row_of,
    scaled,
    sparse,
    unit,
)
from hsrec_geo.models.config import required

LENGTH = 20
"""A history is cut, from its end, into sessions of so many events."""

SAMPLE = 500
"""An item leads to only so many sessions, the latest that hold it."""


@dataclass(frozen=True, kw_only=True)
class SessionKNNConfig(CollaborativeConfig):
    """A session is similar if it holds the user's latest items, the rare ones above all.

    Attributes:
        neighbours: How many sessions vote. Auto: by validation.
        recency: A session counts half for each `1 / recency` of all sessions that ended after it.
            Auto: by validation.
    """

    neighbours: int | None = searched(300, (10, 30, 100, 300, 900), 1, SETTINGS["neighbours"])
    recency: float | None = searched(2.0, (0.0, 2.0, 8.0, 32.0))


class SessionKNN(Collaborative):
    """Lets the most similar recent sessions vote for their items, each with its similarity."""

    config: SessionKNNConfig
    term, table_settings = "sknn", ("recency",)

    def __init__(self, config: SessionKNNConfig, domain: Domain) -> None:
        super().__init__(config, domain)

    def tabulate(self, log: Log) -> tuple[Sparse, Sparse]:
        closes = (last_events(log) - np.arange(len(log))) % LENGTH == 0
        # Sessions are numbered from the latest, so an item's first ones are its sample.
        count = max(1, int(closes.sum()))
        number = np.argsort(-log.time[closes].astype(np.float64), kind="stable").argsort()
        session = number[closes.cumsum() - closes]
        sessions = sparse(session, log.item, 1, (count, log.num_items)).sign()
        weight = 0.5 ** np.minimum(required(self.config.recency) * np.arange(count) / count, 60)
        index = scaled(unit(sessions), weight).T.tocsr()
        index.data *= np.arange(index.nnz) - index.indptr[row_of(index)] < SAMPLE
        index.eliminate_zeros()
        return sessions, scaled(index, np.log1p(count / sessions.sum(0).clip(1)))

    def read(self, table: tuple[Sparse, Sparse], profile: Sparse, query: Query) -> np.ndarray:
        (sessions, index), count = table, required(self.config.neighbours)
        return (nearest(profile, index, count) @ sessions).toarray()
