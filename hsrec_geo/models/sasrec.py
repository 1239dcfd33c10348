"""SASRec (Kang and McAuley, 2018), which is also HSRec's sequential-interest module."""

from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor

from hsrec_geo.errors import InputError
from hsrec_geo.loader import Batch, Statistics
from hsrec_geo.models.base import Domain, State, VectorModel
from hsrec_geo.models.config import Config, settled
from hsrec_geo.models.settings import bounded
from hsrec_geo.nn import CausalAttention, Table, TimeGapEmbedding
from hsrec_geo.nn.table import lookup


@dataclass(frozen=True, kw_only=True)
class SASRecConfig(Config):
    """The defaults are the published architecture and loss.

    Attributes:
        dim: Size of item vectors and of the attention. Auto: 64, or 128 from 200 events an item.
        layers: Number of attention blocks. Auto: 1 under 20 events a user, otherwise 2.
        heads: Number of attention heads.
        positions: `learned` embeddings, or a fixed penalty on the `distance` between events.
        time_gaps: Whether the time since the previous event is an input.
        item_bias: Whether each item has a learned offset to its score.
    """

    dim: int | None = bounded(64, 1, 4096)
    layers: int | None = bounded(2, 1, 48)
    heads: int = bounded(1, 1)
    positions: Literal["learned", "distance"] = "learned"
    time_gaps: bool = False
    item_bias: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.dim and self.dim % self.heads:
            raise InputError(f"setting dim ({self.dim}) must be a multiple of heads ({self.heads})")

    def rules(self, data: Statistics) -> dict[str, Any]:
        return super().rules(data) | {
            "dim": 64 if data.density < 200 else 128,
            "layers": 1 if data.mean_length < 20 else 2,
        }


class SASRec(VectorModel):
    """Causal self-attention over item embeddings, scored against the same embeddings."""

    config: SASRecConfig
    trained: Tensor

    def __init__(self, config: SASRecConfig, domain: Domain) -> None:
        super().__init__(config, domain)
        self.dim = settled(config.dim)
        self.register_buffer("trained", domain.item_events > 0)
        self.nodes = Table(self.num_items, self.dim)
        self.bias = torch.nn.Parameter(torch.zeros(self.num_items), config.item_bias)
        self.kinds = Table(domain.num_kinds, self.dim)
        self.gaps = TimeGapEmbedding(self.dim) if config.time_gaps else None
        self.sequence = self._attention(CausalAttention, self.dim, config.layers, config.heads)

    def _attention(
        self, layer: type[CausalAttention], channels: int, layers: int | None, heads: int
    ) -> CausalAttention:
        config = self.config
        learned = config.max_length if config.positions == "learned" else None
        return layer(channels, settled(layers), heads, settled(config.dropout), learned)

    def tables(self) -> list[torch.nn.Parameter]:
        return [self.nodes.weight]

    def embed(self, items: Tensor) -> Tensor:
        own = torch.cat([self.nodes(items), lookup(self.bias, items).unsqueeze(1)], dim=1)
        return own * self.trained[items].unsqueeze(1)

    def encode(self, batch: Batch) -> State:
        x = self.item_vectors(batch.item)[..., :-1] + self.kinds(batch.kind)
        if self.gaps is not None:
            x = x + self.gaps(batch.time, batch.timed)
        return State(self.sequence(x * self.dim**0.5, batch.last))
