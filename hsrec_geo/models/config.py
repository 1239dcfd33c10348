"""The settings that all models share, and the rules that fit them to the data."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self, TypeVar

import numpy as np

from hsrec_geo.counts.counting import Counting
from hsrec_geo.limits import SETTINGS
from hsrec_geo.loader import Statistics
from hsrec_geo.models.settings import Settings, bounded
from hsrec_geo.transforms import Split

Loss = Literal["bce", "bpr", "softmax", "sampled-softmax"]
_Value = TypeVar("_Value")


def required(value: _Value | None) -> _Value:
    """A value that must no longer be None, such as a setting once the config is fitted."""
    if value is None:
        raise ValueError("the config has open settings: call its `fitted` first")
    return value


@dataclass(frozen=True, kw_only=True)
class TrainingConfig(Settings):
    """How a model is trained and served. `update` may change these, as none shapes the weights.

    Several rules go by `Statistics.sparsity`: 1 at 12 events an item or fewer, 0 at 60 or more.

    Attributes:
        loss: `softmax` runs over the catalogue when that has at most twice `negatives` items, and
            otherwise is `sampled-softmax`.
        negatives: For each event with `bce` and `bpr` (auto: 1); with a softmax, for each batch or
            each part of a large one (auto: 1,024).
        lookahead: The weight of a second target at each position, drawn from the events after the
            next. Auto: .3 times the data's sparsity.
        dropout: Auto: .5 at 12 events an item or fewer, .34 at 72 and .14 from 300. `bce` and
            `bpr` overfit less, and get .22 at 72.
        learning_rate: AdamW's.
        weight_decay: AdamW's, on all but the vectors of items and entities.
        table_pace: How many times as fast those vectors learn. Auto: 1 plus twice the sparsity.
        table_decay: Their weight decay, which is shared among the steps of an epoch, so that it
            keeps its balance with each item's events. Auto: 10 times the sparsity, at least 2.
        sparse_rows: A parameter with more rows than this is updated only where a step has read it.
        batch_events: Events predicted in a step. Auto: a 40th of all, between 256 and 2,560.
        epochs: An upper bound.
        patience: Training stops after this many epochs without a better validation NDCG@10.
            Auto: 3 before a refit. Otherwise 4, or 8 where the sparsity is 0 or under 4,000 users
            validate.
        average: The weights that are kept are a moving average over about this share of the steps
            so far. 0 keeps the last ones.
        shuffle_ties: Whether the events of one step change order each epoch. Auto: yes, unless
            single events are held out and users agree on the order of ties.
        filter_seen: Whether items that a user already has are left out. Auto: yes, if under 2% of
            training events are repeats.
        refit: Whether training ends by learning from the events that it held back. Auto: yes,
            unless a split holds out each user's own last events.
        half_life: The days after which an event counts half, in what is popular now. Users without
            a history get that. 0 counts all training events alike. Auto: the best of six.
        seed: Fixes the weights, the batches and the negatives of evaluation.
        device: `auto`, `cpu`, `cuda` or `cuda:N`.
        devices: How many processes share each batch: one for each GPU, or several on the CPU.
        cuda_graphs: Whether a GPU replays a built-in model's training steps as recorded graphs.
        compile: Whether a GPU's step goes through `torch.compile` first, which takes minutes.
    """

    loss: Loss = "bce"
    negatives: int | None = bounded(None, 1, SETTINGS["negatives"])
    lookahead: float | None = bounded(0.0, 0, 10)
    dropout: float | None = bounded(None, 0, 0.95)
    learning_rate: float = bounded(0.005, 0, 10)
    weight_decay: float = bounded(0.0, 0, 100)
    table_pace: float | None = bounded(1.0, 0, 100)
    table_decay: float | None = bounded(4.0, 0, 1000)
    sparse_rows: int = bounded(100_000, 1)
    batch_events: int | None = bounded(None, 1, SETTINGS["batch_events"])
    epochs: int = bounded(200, 1)
    patience: int | None = bounded(10, 1)
    average: float = bounded(0.2, 0, 1)
    shuffle_ties: bool | None = None
    filter_seen: bool | None = None
    refit: bool | None = None
    half_life: float | None = bounded(None, 0)
    seed: int = bounded(0, 0, 2**32 - 1)
    device: str = "auto"
    devices: int = bounded(1, 1, SETTINGS["devices"])
    cuda_graphs: bool = True
    compile: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "device", self.device.strip().lower())


@dataclass(frozen=True, kw_only=True)
class Config(TrainingConfig):
    """What every architecture has. A setting left at None is chosen from the training data.

    Attributes:
        max_length: Most events that the model reads at once.
        clock: Whether it reads the time of a request. Auto: yes, if events are held back by time.
        period: The days that the half-lives of its counts are shares of. Auto: the training log's.
    """

    max_length: int = bounded(200, 1, SETTINGS["max_length"])
    clock: bool | None = None
    period: float | None = bounded(None, 0)

    def fitted(
        self,
        data: Statistics,
        whole_steps: bool = True,
        validation_users: int = 0,
        by_clock: bool = False,
    ) -> Self:
        """These settings, with every one that was left open chosen for the data.

        Args:
            data: What the training events are like.
            whole_steps: Whether the model will predict whole steps, and never the rest of one.
            validation_users: How many users' validation events say when to stop.
            by_clock: Whether those all come after the training events.
        """
        # On dense data the figure creeps up for many epochs, by less than its noise in four.
        steady = validation_users >= 4000 and data.sparsity > 0
        rules = self.rules(data) | {
            "shuffle_ties": whole_steps or data.tie_agreement < 0.6,
            "patience": 3 if by_clock or self.refit else 4 if steady else 8,
            "clock": by_clock,
            "refit": by_clock,
            "baskets": whole_steps,
        }
        chosen: dict[str, Any] = {k: v for k, v in rules.items() if getattr(self, k, 0) is None}
        return replace(self, **chosen)

    @property
    def counting(self) -> Counting:
        """How the model counts. The order within a basket counts where training keeps it."""
        return Counting(self.period or 0, self.half_life or 0, self.shuffle_ties is False)

    def filtered(self, split: Split) -> tuple[Self, Split]:
        """The split less the training events that this model leaves out, and settings to match."""
        return self, split

    def rules(self, data: Statistics) -> dict[str, Any]:
        """What each open setting becomes."""
        pairwise = self.loss in ("bce", "bpr")
        rates = 0.5, 0.22 if pairwise else 0.34, 0.14
        dropout = float(np.interp(np.log(data.density), np.log([12, 72, 300]), rates))
        return {
            "negatives": 1 if pairwise else 1024,
            "lookahead": round(0.3 * data.sparsity, 2),
            "table_pace": round(1 + 2 * data.sparsity, 1),
            "table_decay": round(max(2.0, 10 * data.sparsity), 1),
            "dropout": round(dropout, 2),
            "batch_events": min(2560, max(256, data.events // 40)),
            "period": data.period,
            "half_life": data.half_life,
            "filter_seen": data.repeat_share < 0.02,
        }
