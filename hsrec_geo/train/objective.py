"""A model's loss on one batch."""

import torch
from torch import Tensor

from hsrec_geo.loader import Lesson, NegativeSampler
from hsrec_geo.models import Model, State, VectorModel
from hsrec_geo.nn.shapes import shapes_are_fixed
from hsrec_geo.ranking.layers import is_inner_product
from hsrec_geo.train import fused
from hsrec_geo.train.losses import bce_loss, bpr_loss, softmax_loss

LOSSES = {
    "bce": bce_loss,
    "bpr": bpr_loss,
    "softmax": softmax_loss,
    "sampled-softmax": softmax_loss,
}

Logits = tuple[Tensor, Tensor, Tensor]
"""The scores of positives ``[B, L, G]`` and negatives ``[B, L, N]``, and which to ignore."""


class Objective(torch.nn.Module):
    """Scores each next item against negatives, as the model's config asks.

    Items that serving would filter are no negatives: nothing is gained by learning to avoid them.
    With `lookahead`, a later item of the window is a second positive against the same negatives.
    """

    def __init__(self, model: Model, negatives: NegativeSampler) -> None:
        super().__init__()
        self.model, self.negatives = model, negatives
        self.count, self.fusable = model.config.negatives or 1, is_inner_product(model)

    def forward(self, lesson: Lesson) -> Tensor:
        config = self.model.config
        state = self.model.encode(lesson.batch)
        positives, weights = [lesson.target], [lesson.counts.float()]
        if config.lookahead:
            item, counts = lesson.later()
            positives.append(item)
            weights.append(config.lookahead * counts)
        logits = self._own_negatives if config.loss in ("bce", "bpr") else self._shared_negatives
        positive, negative, ignore = logits(state, lesson, torch.stack(positives, dim=2))
        losses = LOSSES[config.loss](positive.movedim(2, 0), negative, ignore)
        total = (losses * torch.stack(weights)).sum() + (state.penalty * lesson.counts).sum()
        return total / lesson.counts.sum().clamp(min=1)

    def _own_negatives(self, state: State, lesson: Lesson, positives: Tensor) -> Logits:
        target = lesson.target.unsqueeze(2)
        items = self.negatives.uniform(*lesson.target.shape, self.count)
        scores = self.model.score(state, torch.cat([positives, items], dim=2))
        ignore = items == target
        if self.model.config.filter_seen:
            ignore |= self.negatives.chose(lesson.batch.user.view(-1, 1, 1), items)
        return scores[..., : -self.count], scores[..., -self.count :], ignore

    def _shared_negatives(self, state: State, lesson: Lesson, positives: Tensor) -> Logits:
        model, target, items = self.model, lesson.target, self.negatives.items
        log_weight = torch.zeros_like(items, dtype=state.query.dtype)
        if model.config.loss != "softmax" or len(items) > 2 * self.count:
            items, log_weight = self.negatives.shared(self.count)
        first_seen = lesson.first_seen(items, model.num_items) if model.config.filter_seen else None
        positive = model.score(state, positives)

        many = target.numel() * len(items) >= fused.FEWEST_SCORES
        if self.fusable and items.is_cpu and not shapes_are_fixed() and many:
            assert isinstance(model, VectorModel)
            total = fused.log_denominator(model, state, items, log_weight, target, first_seen)
            return positive, total.unsqueeze(2), total.new_zeros((), dtype=torch.bool)

        ignore = items.int() == target.int().unsqueeze(2)
        if first_seen is not None:
            ahead = torch.arange(1, target.size(1) + 1, dtype=torch.int32, device=items.device)
            ignore |= first_seen.unsqueeze(1) <= ahead.unsqueeze(1)
        return positive, model.score(state, items) + log_weight, ignore
