"""GRU4Rec (Hidasi et al., 2016)."""

from dataclasses import dataclass

import torch
from torch import Tensor

from hsrec_geo.limits import SETTINGS
from hsrec_geo.loader import Batch
from hsrec_geo.models.base import Domain, State
from hsrec_geo.models.config import Loss, required
from hsrec_geo.models.embedding import EmbeddingConfig, SequenceModel
from hsrec_geo.models.settings import bounded
from hsrec_geo.nn import ByteDropout
from hsrec_geo.nn.attention import take_last


@dataclass(frozen=True, kw_only=True)
class GRU4RecConfig(EmbeddingConfig):
    """The defaults are those of the HSRec paper's comparison.

    Attributes:
        hidden: Size of a GRU's state.
    """

    max_length: int = 50
    loss: Loss = "bpr"
    hidden: int = bounded(100, 1, SETTINGS["hidden"])


class GRU4Rec(SequenceModel):
    """One GRU over the items, whose state is projected back to their size."""

    def __init__(self, config: GRU4RecConfig, domain: Domain) -> None:
        super().__init__(config, domain)
        self.dropout = ByteDropout(required(config.dropout))
        self.gru = torch.nn.GRU(self.dim, config.hidden, batch_first=True)
        self.output = torch.nn.Linear(config.hidden, self.dim)

    def encode(self, batch: Batch) -> State:
        x = self.dropout(self.tokens(batch) * self.dim**0.5)
        return State(self.output(self.dropout(self.summarise(x, batch.last))))

    def summarise(self, x: Tensor, last: Tensor | None) -> Tensor:
        """What the tokens ``[B, L, C]`` up to each position, or up to `last`, amount to."""
        return take_last(self.gru(x)[0], last)
