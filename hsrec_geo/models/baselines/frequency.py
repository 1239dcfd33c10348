"""What the user chooses most, and then what everyone does."""

from dataclasses import dataclass

import numpy as np

from hsrec_geo.counts.request import Request
from hsrec_geo.loader import Query
from hsrec_geo.models.base import Domain
from hsrec_geo.models.baselines.base import Baseline
from hsrec_geo.models.baselines.config import BaselineConfig, searched
from hsrec_geo.models.baselines.matrices import Sparse, sparse
from hsrec_geo.models.baselines.trending import trend
from hsrec_geo.models.config import required

WEIGHTS = (0.01, 0.05, 0.2, 0.5, 1.0, 2.0, 5.0, 20.0, 100.0)
DECAYS = (0.1, 0.3, 0.5, 0.7, 0.85, 0.95, 0.98, 1.0)
FAINTEST = 1e-6
"""An event whose weight has decayed to this is left out."""


@dataclass(frozen=True, kw_only=True)
class FrequencyConfig(BaselineConfig):
    """A history is read as a count for each item.

    Attributes:
        trend_weight: What the most trending item gains. Auto: by validation.
        decay: What is left of an event's weight after each later basket. Auto: by validation.
        view_weight: The weight of an event whose type is not predicted. Auto: by validation.
    """

    trend_weight: float | None = searched(1.0, WEIGHTS)
    decay: float | None = searched(0.95, DECAYS, high=1)
    view_weight: float | None = searched(0.3, (0.0, 0.1, 0.3, 1.0, 3.0))

    def idle(self, views: bool) -> set[str]:
        if views:
            return set()
        return {"view_weight", "decay", "trend_weight"} if self.filter_seen else {"view_weight"}


class Frequency(Baseline):
    """Scores an item by the user's own decayed count of it, plus a little for what is trending."""

    config: FrequencyConfig

    def __init__(self, config: FrequencyConfig, domain: Domain) -> None:
        super().__init__(config, domain)

    def terms(self, query: Query) -> dict[str, np.ndarray]:
        return self.own_terms(query.request(bool(self.config.clock)))

    def own_terms(self, request: Request) -> dict[str, np.ndarray]:
        """The terms `repeat` and `trend`. That goes by the root of a share of the highest count."""
        config, prior = self.config, np.sqrt(trend(request, self.config))
        prior *= required(config.trend_weight) / prior.max(1, keepdims=True).clip(1e-6)
        return {"repeat": self.profile(request, config.decay).toarray(), "trend": prior}

    def profile(self, request: Request, decay: float | None) -> Sparse:
        """``[R, I]``, each user's decayed counts."""
        weight = required(decay) ** request.ago
        weight = weight * np.where(request.target, 1, required(self.config.view_weight))
        kept = weight > FAINTEST
        return sparse(request.row[kept], request.item[kept], weight[kept], request.shape)
