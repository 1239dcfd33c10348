"""What the models with a vector for each item have in common."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from hsrec_geo.limits import SETTINGS
from hsrec_geo.loader import Batch, Statistics
from hsrec_geo.models.base import Domain, VectorModel
from hsrec_geo.models.config import Config, required
from hsrec_geo.models.settings import bounded
from hsrec_geo.nn import Table
from hsrec_geo.nn.table import keep_rows, lookup


@dataclass(frozen=True, kw_only=True)
class EmbeddingConfig(Config):
    """The settings of an item's vector.

    Attributes:
        dim: Its size. Auto: 64, or 128 from 200 events an item.
        item_bias: Whether each item has a learned offset to its score.
    """

    dim: int | None = bounded(64, 1, SETTINGS["dim"])
    item_bias: bool = False

    def rules(self, data: Statistics) -> dict[str, Any]:
        return super().rules(data) | {"dim": 64 if data.density < 200 else 128}


class EmbeddingModel(VectorModel):
    """Learns a vector for each item. One without training events keeps the vector zero."""

    trained: Tensor

    def __init__(self, config: EmbeddingConfig, domain: Domain) -> None:
        super().__init__(config, domain)
        self.dim = required(config.dim)
        self.register_buffer("trained", domain.item_events > 0)
        self.nodes = Table(self.num_items, self.dim)
        self.bias = torch.nn.Parameter(torch.zeros(self.num_items), config.item_bias)

    def tables(self) -> list[torch.nn.Parameter]:
        return [self.nodes.weight]

    def embed(self, items: Tensor) -> Tensor:
        if len(items) > self.num_items:
            return lookup(self._own(torch.arange(self.num_items, device=items.device)), items)
        return self._own(items)

    def _own(self, items: Tensor) -> Tensor:
        own = torch.cat([self.nodes(items), lookup(self.bias, items).unsqueeze(1)], dim=1)
        return keep_rows(own, lookup(self.trained, items))


class SequenceModel(EmbeddingModel):
    """Reads a history through the same vectors that it scores against."""

    def __init__(self, config: EmbeddingConfig, domain: Domain) -> None:
        super().__init__(config, domain)
        self.kinds = Table(domain.num_kinds, self.dim)

    def tokens(self, batch: Batch) -> Tensor:
        """``[B, L, C]``, each event's item plus its type."""
        return self.item_vectors(batch.item)[..., :-1] + self.kinds(batch.kind)
