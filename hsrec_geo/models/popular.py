"""The baseline that every model must beat."""

from dataclasses import dataclass

from torch import Tensor

from hsrec_geo.loader import Batch
from hsrec_geo.models.base import Model, State
from hsrec_geo.models.config import Config


@dataclass(frozen=True, kw_only=True)
class PopularConfig(Config):
    """There is nothing to train: only `filter_seen` and `seed` matter."""

    max_length: int = 1
    half_life: float | None = 0.0


class Popular(Model):
    """Scores an item by its number of training events."""

    def encode(self, batch: Batch) -> State:
        rows, length = batch.item.shape
        return State(self.popularity.new_empty(rows, length if batch.last is None else 1, 0))

    def score(self, state: State, items: Tensor | None = None) -> Tensor:
        count = self.popularity if items is None else self.popularity[items]
        return count.expand(*state.query.shape[:2], -1).float()
