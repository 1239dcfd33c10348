"""Factorisation of the tensor of users, items and times (after Karatzoglou et al., 2010)."""

from dataclasses import dataclass

import torch
from torch import Tensor

from hsrec_geo.limits import SETTINGS
from hsrec_geo.loader import Batch
from hsrec_geo.models.base import Domain, State
from hsrec_geo.models.bpr import BPR, BPRConfig
from hsrec_geo.models.settings import bounded
from hsrec_geo.nn import Table
from hsrec_geo.nn.attention import take_last


@dataclass(frozen=True, kw_only=True)
class TensorConfig(BPRConfig):
    """The defaults are those of the HSRec paper's comparison.

    Attributes:
        time_bins: Into how many equal parts the time of the training events is cut.
    """

    item_bias: bool = True
    # The biases learn popularity at once, and on sparse data the vectors take long to beat that.
    patience: int | None = 30
    time_bins: int = bounded(100, 1, SETTINGS["time_bins"])


class TensorFactorisation(BPR):
    r"""Scores :math:`\mathbf{p}_u^\top \mathbf{q}_i + \mathbf{a}_t^\top \mathbf{q}_i + b_i`.

    The time :math:`t` is that of the user's latest event, never that of the one to predict. The
    published terms :math:`\mathbf{p}_u^\top \mathbf{c}_t + b_u` are the same for every item. They
    change neither a ranking nor the BPR loss, so they are left out.
    """

    period: Tensor

    def __init__(self, config: TensorConfig, domain: Domain) -> None:
        super().__init__(config, domain)
        self.bins = config.time_bins
        self.register_buffer("period", domain.period.clone())
        self.times = Table(self.bins + 1, self.dim)

    def tables(self) -> list[torch.nn.Parameter]:
        return [*super().tables(), self.times.weight]

    def encode(self, batch: Batch) -> State:
        first, last = self.period.unbind()
        width = (last - first) // self.bins + 1
        part = ((take_last(batch.time, batch.last) - first) // width).clamp(0, self.bins - 1)
        part = torch.where(batch.timed.unsqueeze(1), part, self.bins)
        return State(super().encode(batch).query + self.times(part))
