"""SASRec (Kang and McAuley, 2018), which is also HSRec's sequential-interest module."""

from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor

from hsrec_geo.errors import InputError
from hsrec_geo.limits import SETTINGS
from hsrec_geo.loader import Batch, Statistics
from hsrec_geo.models.base import Domain, State
from hsrec_geo.models.config import required
from hsrec_geo.models.embedding import EmbeddingConfig, SequenceModel
from hsrec_geo.models.settings import bounded
from hsrec_geo.nn import CausalAttention, TimeGapEmbedding, attention_entropy


@dataclass(frozen=True, kw_only=True)
class AttentionConfig(EmbeddingConfig):
    """The settings of every self-attention model.

    Attributes:
        layers: Number of attention blocks. Auto: 1 under 20 events a user, otherwise 2.
        heads: Number of attention heads.
        entropy_weight: The weight, in the loss, of the mean entropy of the first block's attention.
    """

    layers: int | None = bounded(2, 1, SETTINGS["layers"])
    heads: int = bounded(1, 1)
    entropy_weight: float = bounded(0.0, 0, 100)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.dim and self.dim % self.heads:
            raise InputError(f"setting dim ({self.dim}) must be a multiple of heads ({self.heads})")

    def rules(self, data: Statistics) -> dict[str, Any]:
        return super().rules(data) | {"layers": 1 if data.mean_length < 20 else 2}


class AttentionModel(SequenceModel):
    """A model that reads a history by self-attention, whose entropy can be kept low."""

    config: AttentionConfig

    def attend(self, batch: Batch, return_attention_weights: bool = False) -> Any:
        """The queries ``[B, Q, C]`` and, on request, each block's weights ``[B, H, L, L]``."""
        raise NotImplementedError

    def encode(self, batch: Batch) -> State:
        if not (self.training and self.config.entropy_weight):
            return State(self.attend(batch))
        query, weights = self.attend(batch, return_attention_weights=True)
        return State(query, penalty=self.config.entropy_weight * attention_entropy(weights[0]))


@dataclass(frozen=True, kw_only=True)
class SASRecConfig(AttentionConfig):
    """The defaults are the published architecture and loss.

    Attributes:
        positions: `learned` embeddings, or a fixed penalty on the `distance` between events.
        time_gaps: Whether the time since the previous event is an input.
    """

    positions: Literal["learned", "distance"] = "learned"
    time_gaps: bool = False


class SASRec(AttentionModel):
    """Causal self-attention over item embeddings, scored against the same embeddings."""

    config: SASRecConfig

    def __init__(self, config: SASRecConfig, domain: Domain) -> None:
        super().__init__(config, domain)
        self.gaps = TimeGapEmbedding(self.dim) if config.time_gaps else None
        self.sequence = self._attention(CausalAttention, self.dim, config.layers, config.heads)

    def _attention(
        self, layer: type[CausalAttention], channels: int, layers: int | None, heads: int
    ) -> torch.nn.Module:
        config = self.config
        learned = config.max_length if config.positions == "learned" else None
        return layer(channels, required(layers), heads, required(config.dropout), learned)

    def tokens(self, batch: Batch) -> Tensor:
        x = super().tokens(batch)
        return x if self.gaps is None else x + self.gaps(batch.time, batch.timed)

    def attend(self, batch: Batch, return_attention_weights: bool = False) -> Any:
        x = self.tokens(batch) * self.dim**0.5
        return self.sequence(x, batch.last, return_attention_weights)
