"""How each of a model's parameters is updated."""

import torch

from hsrec_geo.models import Model
from hsrec_geo.models.config import settled


def make_optimizer(model: Model, epoch_steps: int) -> torch.optim.AdamW:
    """AdamW, with a pace and a decay of their own for the model's tables.

    A row is pulled by its own events only, but decays at every step. With the decay divided by the
    steps of an epoch, the balance of the two is the same however large the data is.
    """
    config = model.config
    tables = model.tables()
    rest = [weight for weight in model.parameters() if all(weight is not t for t in tables)]
    groups = [
        {"params": rest, "weight_decay": config.weight_decay},
        {
            "params": tables,
            "lr": config.learning_rate * settled(config.table_pace),
            "weight_decay": settled(config.table_decay) / epoch_steps,
        },
    ]
    return torch.optim.AdamW(groups, config.learning_rate, betas=(0.9, 0.98), fused=True)
