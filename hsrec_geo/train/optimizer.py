"""How each of a model's parameters is updated, and averaged."""

import copy
from typing import Any

import torch
from torch import Tensor

from hsrec_geo.models import Model
from hsrec_geo.models.config import required
from hsrec_geo.nn.table import has_sparse_gradient
from hsrec_geo.train.sparse import RowRMSprop

BETAS = 0.9, 0.98
SWEEPS = 8
"""How many times in an epoch the whole of a large table decays, and joins the average."""


def make_optimizers(model: Model, epoch_steps: int) -> list[torch.optim.Optimizer]:
    """AdamW and, if some parameters have sparse gradients, `RowRMSprop` for those.

    The model's tables have a pace and a decay of their own. A row is pulled by its own events only,
    but decays at every step. With the decay divided by the steps of an epoch, the balance of the
    two is the same however large the data is.
    """
    config, tables = model.config, model.tables()
    rest = [weight for weight in model.parameters() if all(weight is not t for t in tables)]

    def groups(sparse: bool) -> list[dict[str, Any]]:
        pace, decay = required(config.table_pace), required(config.table_decay) / epoch_steps
        return [
            {
                "params": [weight for weight in weights if has_sparse_gradient(weight) == sparse],
                "lr": config.learning_rate * factor,
                "weight_decay": weight_decay,
            }
            for weights, factor, weight_decay in [
                (rest, 1, config.weight_decay),
                (tables, pace, decay),
            ]
        ]

    dense = torch.optim.AdamW(groups(False), config.learning_rate, betas=BETAS, fused=True)
    if not any(map(has_sparse_gradient, model.parameters())):
        return [dense]
    return [dense, RowRMSprop(groups(True), BETAS[1])]


class Average:
    """A copy of a model whose weights are a moving average of the original's.

    Attributes:
        model: The copy. It shares the graph and the other buffers, which training does not change.
        steps: How many steps it has followed.
    """

    def __init__(self, model: Model) -> None:
        learned = model.learned()
        shared = {id(x): x for name, x in model.named_buffers() if name not in learned}
        # `to` packs a GRU's weights again, as cuDNN wants them.
        self.model = copy.deepcopy(model, shared).to(model.device).requires_grad_(False)
        self.steps, self.unswept = 0, 1.0
        own = self.model.learned()
        self.pairs: dict[bool, tuple[list[Tensor], list[Tensor]]] = {
            True: ([], []),
            False: ([], []),
        }
        for name, weight in learned.items():
            averages, weights = self.pairs[has_sparse_gradient(weight)]
            averages.append(own[name])
            weights.append(weight)

    def follow(self) -> None:
        """Takes in one step, except in the large tables."""
        share = 1 / (1 + self.model.config.average * self.steps)
        self.steps, self.unswept = self.steps + 1, self.unswept * (1 - share)
        self._mix(False, share)

    def sweep(self) -> None:
        """Takes in what the large tables have become since the last sweep."""
        self._mix(True, 1 - self.unswept)
        self.unswept = 1.0

    @torch.no_grad()
    def _mix(self, sparse: bool, share: float) -> None:
        averages, weights = self.pairs[sparse]
        if weights:
            torch._foreach_lerp_(averages, weights, share)
