"""NARM (Li et al., 2017)."""

from dataclasses import dataclass

import torch
from torch import Tensor

from hsrec_geo.limits import SETTINGS
from hsrec_geo.models.base import Domain
from hsrec_geo.models.gru4rec import GRU4Rec, GRU4RecConfig
from hsrec_geo.models.settings import bounded
from hsrec_geo.nn import AdditiveAttention


@dataclass(frozen=True, kw_only=True)
class NARMConfig(GRU4RecConfig):
    """The defaults are those of the HSRec paper's comparison.

    Attributes:
        attention_dim: Size of the layer that weighs one state against another.
    """

    max_length: int = 20
    attention_dim: int = bounded(50, 1, SETTINGS["attention_dim"])


class NARM(GRU4Rec):
    """GRU4Rec's state, beside a second GRU's states as weighed by attention from the first."""

    def __init__(self, config: NARMConfig, domain: Domain) -> None:
        super().__init__(config, domain)
        self.local = torch.nn.GRU(self.dim, config.hidden, batch_first=True)
        self.attention = AdditiveAttention(config.hidden, config.attention_dim)
        self.output = torch.nn.Linear(2 * config.hidden, self.dim)

    def summarise(self, x: Tensor, last: Tensor | None) -> Tensor:
        overall = super().summarise(x, last)
        return torch.cat([overall, self.attention(overall, self.local(x)[0], last)], dim=2)
