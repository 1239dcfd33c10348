"""TIFU-KNN: temporal item frequencies of a user and their neighbours (Hu et al., 2020)."""

from dataclasses import dataclass

import numpy as np

from hsrec_geo.counts import Log
from hsrec_geo.limits import SETTINGS
from hsrec_geo.loader import Query
from hsrec_geo.models.base import Domain
from hsrec_geo.models.baselines.collaborative import Collaborative, CollaborativeConfig
from hsrec_geo.models.baselines.config import searched
from hsrec_geo.models.baselines.frequency import FAINTEST
from hsrec_geo.models.baselines.matrices import Sparse, by_user, last_events, nearest, unit
from hsrec_geo.models.config import required


@dataclass(frozen=True, kw_only=True)
class TIFUKNNConfig(CollaborativeConfig):
    """Two users are similar if their decayed counts are.

    Attributes:
        neighbours: How many users are averaged. Auto: by validation.
    """

    neighbours: int | None = searched(300, (10, 30, 100, 300, 900), 1, SETTINGS["neighbours"])


class TIFUKNN(Collaborative):
    """Averages the decayed counts of the nearest users, weighted by their cosine.

    The paper's own half of the score is the term `repeat`, and one decay stands for its two.
    """

    config: TIFUKNNConfig
    term, table_settings = "tifuknn", ("people_decay",)

    def __init__(self, config: TIFUKNNConfig, domain: Domain) -> None:
        super().__init__(config, domain)

    def tabulate(self, log: Log) -> tuple[Sparse, Sparse]:
        weight = required(self.config.people_decay) ** (log.step[last_events(log)] - log.step)
        kept = weight > FAINTEST
        profiles = unit(by_user(log, weight[kept], kept))
        return profiles, profiles.T.tocsr()

    def read(self, table: tuple[Sparse, Sparse], profile: Sparse, query: Query) -> np.ndarray:
        (profiles, index), count = table, required(self.config.neighbours)
        user = query.history.user.cpu().numpy()
        alike = nearest(unit(profile), index, count, lambda row, other: other != user[row])
        return (alike @ profiles).toarray()
