"""Item-based nearest neighbours (Deshpande and Karypis, 2004)."""

from dataclasses import dataclass

import numpy as np

from hsrec_geo.counts import Log
from hsrec_geo.limits import SETTINGS
from hsrec_geo.models.base import Domain
from hsrec_geo.models.baselines.collaborative import (
    Collaborative,
    CollaborativeConfig,
)
from hsrec_geo.models.baselines.config import searched
from hsrec_geo.models.baselines.matrices import Sparse, by_user, last_events, nearest
from hsrec_geo.models.settings import bounded

LATEST = 500
"""Only so many of a user's latest events enter the table, so that none costs more."""


@dataclass(frozen=True, kw_only=True)
class ItemKNNConfig(CollaborativeConfig):
    """Two items are similar if the same users have them.

    Attributes:
        neighbours: How many each item keeps.
        shrink: Added to the cosine's denominator, against chance pairs. Auto: by validation.
    """

    neighbours: int = bounded(100, 1, SETTINGS["neighbours"])
    shrink: float | None = searched(20.0, (0.0, 20.0, 100.0, 500.0))


class ItemKNN(Collaborative):
    """Sums, over the user's decayed counts, each item's cosine with its nearest neighbours."""

    config: ItemKNNConfig
    term, table_settings = "itemknn", ("neighbours", "shrink")

    def __init__(self, config: ItemKNNConfig, domain: Domain) -> None:
        super().__init__(config, domain)

    def tabulate(self, log: Log) -> Sparse:
        owned = by_user(log, 1, last_events(log) - np.arange(len(log)) < LATEST).sign()
        length = np.sqrt(owned.sum(0))

        def cosine(item: np.ndarray, other: np.ndarray) -> np.ndarray:
            return (item != other) / (length[item] * length[other] + self.config.shrink)

        return nearest(owned.T.tocsr(), owned, self.config.neighbours, cosine)
