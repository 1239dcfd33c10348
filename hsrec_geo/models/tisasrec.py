"""TiSASRec (Li, Wang and McAuley, 2020)."""

from dataclasses import dataclass
from typing import Any

from hsrec_geo.limits import SETTINGS
from hsrec_geo.loader import Batch
from hsrec_geo.models.base import Domain
from hsrec_geo.models.config import required
from hsrec_geo.models.sasrec import AttentionConfig, AttentionModel
from hsrec_geo.models.settings import bounded
from hsrec_geo.nn import IntervalAttention


@dataclass(frozen=True, kw_only=True)
class TiSASRecConfig(AttentionConfig):
    """The defaults are the published architecture and loss.

    Attributes:
        max_interval: Longer times between two events, in units of the history's smallest gap,
            all count as this.
    """

    max_interval: int = bounded(256, 1, SETTINGS["max_interval"])


class TiSASRec(AttentionModel):
    """SASRec whose attention knows each token's position, and the time between any two."""

    def __init__(self, config: TiSASRecConfig, domain: Domain) -> None:
        super().__init__(config, domain)
        self.sequence = IntervalAttention(
            self.dim,
            config.max_length,
            config.max_interval,
            required(config.layers),
            config.heads,
            required(config.dropout),
        )

    def attend(self, batch: Batch, return_attention_weights: bool = False) -> Any:
        x = self.tokens(batch) * self.dim**0.5
        return self.sequence(x, batch.time, batch.timed, batch.last, return_attention_weights)
