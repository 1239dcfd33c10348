"""The training loop."""

import copy
import logging
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import torch

from hsrec_geo.evaluation import Cases, rank_targets, user_metrics
from hsrec_geo.loader import Histories, Lesson, NegativeSampler, WindowLoader
from hsrec_geo.models import Model
from hsrec_geo.nn import fixed_shapes
from hsrec_geo.ranking import Ranker
from hsrec_geo.train.objective import Objective
from hsrec_geo.train.optimizer import make_optimizer
from hsrec_geo.train.replay import Replay

if TYPE_CHECKING:
    from lightning.fabric import Fabric

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class EpochRecord:
    """One epoch: its mean loss, the validation NDCG@10 after it, if any, and their times."""

    loss: float
    ndcg: float | None
    train_seconds: float
    valid_seconds: float


@dataclass
class Outcome:
    """How training went. `best_epoch` counts from 1; 0 is the model as it was before training."""

    epochs: list[EpochRecord] = field(default_factory=list)
    best_epoch: int = 0
    interrupted: bool = False

    @property
    def train_seconds(self) -> float:
        """The time spent training, without validation."""
        return sum(epoch.train_seconds for epoch in self.epochs)


class Loop:
    """Trains a model an epoch at a time, and remembers its best weights.

    It draws from the global generator, whose state is part of `state_dict`.

    Args:
        fabric: Where to train.
        model: The model, with a fitted config.
        histories: The training events.
        validation: The cases that judge an epoch. With none, the latest epoch is the best.
        replay: Whether the model can do without reading any value back, so that a CUDA device may
            replay its steps as graphs.
    """

    def __init__(
        self,
        fabric: "Fabric",
        model: Model,
        histories: Histories,
        validation: Cases,
        replay: bool = False,
    ) -> None:
        self.fabric, self.config = fabric, model.config
        config, histories = model.config, histories.to(fabric.device)
        self.average = copy.deepcopy(model).to(fabric.device).requires_grad_(False)
        self.model = model.to(fabric.device).train()
        self.validation = validation.to(fabric.device)
        self.loader = WindowLoader(
            histories,
            config.max_length,
            config.batch_events or 1,
            bool(config.shuffle_ties),
            from_first=model.needs_ids,
        )
        optimizer = make_optimizer(model, len(self.loader))
        objective = Objective(model, NegativeSampler(histories, model.num_items))
        self.objective, self.optimizer = fabric.setup(objective, optimizer)
        replay = replay and fabric.device.type == "cuda"
        self.replay: Replay[Lesson] | None = Replay(self.learn, fabric.device) if replay else None
        self.steps, self.total = 0, torch.zeros((), device=fabric.device)
        self.outcome = Outcome()
        self.best, self.best_ndcg = self._weights(), -1.0

    @property
    def finished(self) -> bool:
        """Whether the epochs or the patience have run out."""
        done, config = len(self.outcome.epochs), self.config
        return done >= config.epochs or done - self.outcome.best_epoch >= (config.patience or 1)

    def run_epoch(self, on_step: Callable[[int, int], None]) -> EpochRecord:
        """Trains on every event once, then validates. `on_step` gets steps done and in all."""
        started = time.perf_counter()
        self.total.zero_()
        weights, averages = list(self.model.parameters()), list(self.average.parameters())
        with fixed_shapes(self.replay is not None):
            lessons = self.loader.epoch()
            for number in range(len(lessons)):
                (self.replay or self.learn)(lessons[number])
                with torch.no_grad():
                    share = 1 / (1 + self.config.average * self.steps)
                    torch._foreach_lerp_([*averages], [*weights], share)
                self.steps += 1
                on_step(number + 1, len(lessons))
        if not self.total.isfinite():
            raise FloatingPointError("the loss is no longer finite: lower the learning_rate")
        trained = time.perf_counter()

        ndcg = self.validate()
        record = EpochRecord(
            float(self.total) / len(lessons), ndcg, trained - started, time.perf_counter() - trained
        )
        self.outcome.epochs.append(record)
        # Until validation has had one hit, it cannot tell epochs apart.
        if ndcg is None or ndcg > self.best_ndcg or self.best_ndcg == 0:
            self.best, self.best_ndcg = self._weights(), ndcg or 0.0
            self.outcome.best_epoch = len(self.outcome.epochs)
        return record

    def learn(self, lesson: Lesson) -> None:
        """One step of the optimiser."""
        loss = self.objective(lesson)
        self.fabric.backward(loss)
        recording = loss.is_cuda and torch.cuda.is_current_stream_capturing()
        for group in self.optimizer.param_groups:
            group["capturable"] = recording
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.total += loss.detach()

    def validate(self) -> float | None:
        """The averaged weights' NDCG@10 over the whole catalogue."""
        if not self.validation:
            return None
        placed = rank_targets(Ranker(self.average), self.validation)
        return float(user_metrics(self.validation.row, placed.full)["ndcg@10"].mean())

    def state_dict(self) -> dict[str, Any]:
        """All that the next epoch depends on."""
        on_gpu = self.fabric.device.type == "cuda"
        return {
            "model": self.model.state_dict(),
            "average": self.average.state_dict(),
            "best": self.best,
            "best_ndcg": self.best_ndcg,
            "optimizer": self.optimizer.state_dict(),
            "steps": self.steps,
            "outcome": asdict(self.outcome),
            "generator": torch.get_rng_state(),
            "gpu_generator": torch.cuda.get_rng_state(self.fabric.device) if on_gpu else None,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Goes on from where `state_dict` was taken."""
        self.model.load_state_dict(state["model"])
        self.average.load_state_dict(state["average"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.best, self.best_ndcg, self.steps = state["best"], state["best_ndcg"], state["steps"]
        epochs = [EpochRecord(**epoch) for epoch in state["outcome"]["epochs"]]
        self.outcome = Outcome(epochs, state["outcome"]["best_epoch"])
        torch.set_rng_state(state["generator"])
        if state["gpu_generator"] is not None and self.fabric.device.type == "cuda":
            torch.cuda.set_rng_state(state["gpu_generator"], self.fabric.device)

    def _weights(self) -> dict[str, torch.Tensor]:
        return {name: weight.detach().clone() for name, weight in self.average.named_parameters()}
