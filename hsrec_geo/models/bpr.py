"""Matrix factorisation with the BPR loss (Rendle et al., 2009)."""

from dataclasses import dataclass

import torch
from torch import Tensor

from hsrec_geo.loader import Batch
from hsrec_geo.models.base import Domain, State
from hsrec_geo.models.config import Loss, required
from hsrec_geo.models.embedding import EmbeddingConfig, EmbeddingModel
from hsrec_geo.models.users import at_each_query, user_rows
from hsrec_geo.nn import ByteDropout, Table


@dataclass(frozen=True, kw_only=True)
class BPRConfig(EmbeddingConfig):
    """The defaults are those of the HSRec paper's comparison.

    With windows of one event, a batch is a random sample of pairs of a user and an item.
    """

    max_length: int = 1
    loss: Loss = "bpr"


class BPR(EmbeddingModel):
    r"""Scores :math:`\mathbf{p}_u^\top \mathbf{q}_i`."""

    needs_ids = True
    known_users: Tensor

    def __init__(self, config: BPRConfig, domain: Domain) -> None:
        super().__init__(config, domain)
        self.register_buffer("known_users", domain.user_events > 0)
        self.users = Table(len(self.known_users), self.dim)
        self.dropout = ByteDropout(required(config.dropout))

    def tables(self) -> list[torch.nn.Parameter]:
        return [*super().tables(), self.users.weight]

    def encode(self, batch: Batch) -> State:
        user = self.dropout(user_rows(self.users, self.known_users, batch.user))
        return State(at_each_query(user, batch))
