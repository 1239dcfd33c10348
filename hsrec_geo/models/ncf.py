"""Neural collaborative filtering, in its NeuMF form (He et al., 2017)."""

from dataclasses import dataclass

import torch
from torch import Tensor

from hsrec_geo.limits import SETTINGS
from hsrec_geo.loader import Batch
from hsrec_geo.models.base import Domain, Model, State
from hsrec_geo.models.bpr import BPR, BPRConfig
from hsrec_geo.models.config import required
from hsrec_geo.models.settings import bounded

_BLOCK = 2**21
"""Most hidden units that are computed at once on the CPU, where it pays to stay in the caches."""


@dataclass(frozen=True, kw_only=True)
class NCFConfig(BPRConfig):
    """The defaults are those of the HSRec paper's comparison.

    Attributes:
        hidden: Size of the hidden layer.
    """

    hidden: int = bounded(64, 1, SETTINGS["hidden"])


class NCF(Model):
    r"""A product branch and a hidden layer, each with user and item vectors of its own.

    .. math:: s = \mathbf{g}^\top (\mathbf{p}_u \odot \mathbf{q}_i) + \mathbf{h}^\top
        \mathrm{relu}(\mathbf{W} [\mathbf{p}'_u \,\|\, \mathbf{q}'_i] + \mathbf{b})
    """

    needs_ids = True

    def __init__(self, config: NCFConfig, domain: Domain) -> None:
        super().__init__(config, domain)
        dim = required(config.dim)
        self.product, self.deep = BPR(config, domain), BPR(config, domain)
        self.gain = torch.nn.Parameter(torch.ones(dim))
        self.from_user = torch.nn.Linear(dim, config.hidden)
        self.from_item = torch.nn.Linear(dim, config.hidden, bias=False)
        self.output = torch.nn.Linear(config.hidden, 1, bias=False)

    def reset_parameters(self) -> None:
        super().reset_parameters()
        torch.nn.init.ones_(self.gain)

    def tables(self) -> list[torch.nn.Parameter]:
        return self.product.tables() + self.deep.tables()

    def encode(self, batch: Batch) -> State:
        product, deep = self.product.encode(batch).query, self.deep.encode(batch).query
        return State(torch.cat([product * self.gain, self.from_user(deep)], dim=2))

    def score(self, state: State, items: Tensor | None = None) -> Tensor:
        product, user = state.query.tensor_split([len(self.gain)], dim=2)
        item = self.from_item(self.deep.item_vectors(items)[..., :-1])
        size = max(1, _BLOCK * (1 if user.is_cpu else 32) // user.numel())
        deep = [self.output((user.unsqueeze(2) + part).relu_()) for part in item.split(size, -2)]
        return self.product.score(State(product), items) + torch.cat(deep, dim=2).squeeze(3)

    def prepare(self) -> None:
        super().prepare()
        self.product.prepare()
        self.deep.prepare()
