"""The entropy-enhanced attention model (Yan, Yu and Yan, 2022), in formulas of our own."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import torch
from torch import Tensor

from hsrec_geo import nn
from hsrec_geo.limits import SETTINGS
from hsrec_geo.loader import Batch, Statistics
from hsrec_geo.models.base import Domain, Model, State
from hsrec_geo.models.sasrec import SASRec, SASRecConfig
from hsrec_geo.models.settings import bounded
from hsrec_geo.nn.attention import take_last
from hsrec_geo.nn.table import lookup
from hsrec_geo.transforms import Split, entropy_filter, user_entropy

_FILTERED_SHARE = 0.05


@dataclass(frozen=True, kw_only=True)
class EntropyConfig(SASRecConfig):
    """SASRec's settings, with the regulariser on.

    Attributes:
        min_entropy: Users whose ratings have a lower entropy are left out of training. Auto: the
            entropy that a twentieth of the users fall below, or 0 if there are no ratings.
        rating_bins: Whether that is the entropy of the `ratings`, or of their `sentiment`.
        recent: How many of the latest positions score a candidate.
        pooling: How their scores become one.
    """

    entropy_weight: float = 0.01
    min_entropy: float | None = bounded(None, 0, 100)
    rating_bins: Literal["ratings", "sentiment"] = "ratings"
    recent: int = bounded(3, 1, SETTINGS["recent"])
    pooling: Literal["attention", "max"] = "attention"

    def rules(self, data: Statistics) -> dict[str, Any]:
        return super().rules(data) | {"min_entropy": 0.0}

    def filtered(self, split: Split) -> tuple[Self, Split]:
        threshold = self.min_entropy
        if threshold is None and split.data.interactions.rating is not None:
            entropy = user_entropy(split, self.rating_bins)
            threshold = float(entropy.nanquantile(_FILTERED_SHARE).nan_to_num())
        if threshold:
            split = entropy_filter(split, threshold, self.rating_bins)
        return replace(self, min_entropy=threshold), split


class Entropy(Model):
    """Scores a candidate against each of SASRec's latest outputs, and pools those scores.

    Its `State.query` is ``[B, Q, R, C]``. In a history shorter than ``R``, the first event repeats.
    """

    config: EntropyConfig

    def __init__(self, config: EntropyConfig, domain: Domain) -> None:
        super().__init__(config, domain)
        self.encoder = SASRec(config, domain)
        attends = config.pooling == "attention"
        self.pooling = nn.AttentionScorePooling(config.recent) if attends else nn.MaxScorePooling()

    def tables(self) -> list[torch.nn.Parameter]:
        return self.encoder.tables()

    def encode(self, batch: Batch) -> State:
        state = self.encoder.encode(replace(batch, last=None))
        event = torch.arange(batch.item.numel(), device=self.device).view(*batch.item.shape, 1)
        lag = torch.arange(self.config.recent, device=self.device)
        recent = torch.maximum(take_last(event, batch.last) - lag, event[:, :1])
        return replace(state, query=lookup(state.query.flatten(0, 1), recent))

    def score(self, state: State, items: Tensor | None = None) -> Tensor:
        return self.pooling(self.encoder.user_vectors(state) @ self.encoder.item_vectors(items).mT)

    def prepare(self) -> None:
        super().prepare()
        self.encoder.prepare()
