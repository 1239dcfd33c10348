"""The training loop."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import torch
from torch import Tensor

from hsrec_geo.evaluation import Cases, rank_targets, user_metrics
from hsrec_geo.loader import Lesson, NegativeSampler, WindowLoader
from hsrec_geo.loader.shards import Shard, ShardLoader
from hsrec_geo.models import Model
from hsrec_geo.nn import fixed_shapes
from hsrec_geo.nn.table import sparse_gradients
from hsrec_geo.ranking import Ranker
from hsrec_geo.store import EpochRecord, Outcome
from hsrec_geo.train.checkpoint import Checkpoint
from hsrec_geo.train.cuda_graph import CudaGraphStep
from hsrec_geo.train.device import seeded
from hsrec_geo.train.exchange import average_gradients
from hsrec_geo.train.objective import Objective
from hsrec_geo.train.optimizer import SWEEPS, Average, make_optimizers
from hsrec_geo.train.sparse import RowRMSprop

if TYPE_CHECKING:
    from lightning_fabric import Fabric

logger = logging.getLogger(__name__)

PART_EVENTS, PART_SCORES = 2**12, 2**23
"""About the most events and scores that the CPU holds at once. No default batch has more."""


class Trainer:
    """Trains a model an epoch at a time, and remembers its best weights.

    It draws from the global generator, whose state is part of `state_dict`.

    Args:
        fabric: Where to train.
        model: The model, with a fitted config.
        shard: This process's training events.
        validation: The cases that score an epoch. With none, the latest epoch is the best.
        sparse: Whether large tables are updated only where a step has read them.
    """

    def __init__(
        self, fabric: "Fabric", model: Model, shard: Shard, validation: Cases, sparse: bool = True
    ) -> None:
        self.fabric, self.config = fabric, model.config
        config, device = model.config, fabric.device
        self.model = model.to(device).train()
        alone, on_gpu = fabric.world_size == 1, device.type == "cuda"
        tables = [weight for weight in model.parameters() if sparse and weight.dim() in (1, 2)]
        self.large = [weight for weight in tables if len(weight) > config.sparse_rows]
        self.validation = validation.to(device)
        windows = partial(
            WindowLoader,
            max_length=config.max_length,
            batch_events=config.batch_events or 1,
            shuffle_ties=bool(config.shuffle_ties),
            from_first=model.needs_ids,
            baskets=model.reads_wait,
        )
        self.loader = ShardLoader(shard, config.batch_events or 1, windows, device)
        with sparse_gradients(self.large):
            self.average, self.optimizers = Average(model), make_optimizers(model, len(self.loader))
        asked = self.loader.blocks if config.loss in ("bce", "bpr") and config.filter_seen else []
        negatives = NegativeSampler(asked, model.num_items, shard.item_events.to(device))
        self.objective = Objective(model, negatives)
        self.fixed = on_gpu and alone and model.replayable
        if self.fixed and config.compile and not self.large:
            self.objective.compile(dynamic=True)
        self.rows = self.optimizers[-1] if isinstance(self.optimizers[-1], RowRMSprop) else None
        replay = self.fixed and config.cuda_graphs
        self.replay: CudaGraphStep[Lesson] | None = (
            CudaGraphStep(self.learn, device) if replay else None
        )
        self.parts = 1 if on_gpu else self._count_parts(shard.predicted)
        self.total = torch.zeros((), device=fabric.device)
        self.outcome = Outcome()
        self.best, self.best_ndcg = self._weights(), -1.0

    def _count_parts(self, predicted: int) -> int:
        """In how many parts a batch is read, so that a large one takes no more memory."""
        events = predicted / len(self.loader) / self.fabric.world_size
        negatives = min(self.config.negatives or 1, self.model.num_items)
        return math.ceil(max(events / PART_EVENTS, events * negatives / PART_SCORES, 1))

    @property
    def finished(self) -> bool:
        """Whether the epochs or the patience have run out."""
        done, config = len(self.outcome.epochs), self.config
        return done >= config.epochs or done - self.outcome.best_epoch >= (config.patience or 1)

    def run(self, checkpoint: Checkpoint | None = None, progress: bool = False) -> None:
        """Trains to the end, to divergence, or to a Ctrl-C that comes after the first epoch."""
        from hsrec_geo.train.progress import ProgressBar  # Serving is spared the import of rich.

        if checkpoint and checkpoint.state:
            self.load_state_dict(checkpoint.state)
        # Once it has freed a block this large, glibc keeps freed memory. Otherwise each step would
        # spend up to a quarter of its time faulting the same pages in again.
        torch.empty(2**25 - 2**16, dtype=torch.uint8)
        first, before = self.fabric.is_global_zero, len(self.outcome.epochs)
        try:
            with ProgressBar(progress and first) as bar:
                while not self.finished:
                    self.run_epoch(bar.step)
                    if checkpoint and first:
                        just_begun = len(self.outcome.epochs) == before + 1 and not self.finished
                        checkpoint.save(self.state_dict(), must=just_begun)
                    bar.epoch(self.outcome)
        except FloatingPointError:
            self.outcome.diverged = True
        except KeyboardInterrupt:
            if not self.outcome.best_epoch:
                raise
            self.outcome.interrupted = True
            if first:
                logger.warning(
                    "interrupted: keeping the model of epoch %d", self.outcome.best_epoch
                )

    def run_epoch(self, on_step: Callable[[int, int], None]) -> EpochRecord:
        """Trains on every event once, then validates. `on_step` gets steps done and in all."""
        started = time.perf_counter()
        with fixed_shapes(self.fixed), sparse_gradients(self.large):
            loss = self._pass(on_step)
        trained = time.perf_counter()
        # The last step may spoil the weights without showing in the loss.
        weights = self.average.model.parameters()
        if not (math.isfinite(loss) and all(weight.sum().isfinite() for weight in weights)):
            raise FloatingPointError("the loss or a weight is NaN or infinite")

        ndcg = self.validate()
        record = EpochRecord(loss, ndcg, trained - started, time.perf_counter() - trained)
        self.outcome.epochs.append(record)
        # Until validation has had one hit, it cannot tell epochs apart.
        if ndcg is None or ndcg > self.best_ndcg or self.best_ndcg == 0:
            self.best, self.best_ndcg = self._weights(), ndcg or 0.0
            self.outcome.best_epoch = len(self.outcome.epochs)
        return record

    def _pass(self, on_step: Callable[[int, int], None]) -> float:
        """The steps of one epoch, and their mean loss."""
        rank, processes = self.fabric.global_rank, self.fabric.world_size
        self.total.zero_()
        # All processes have one generator, so each must draw from elsewhere.
        own = seeded(self.fabric.device, hash((self.config.seed, self.average.steps, rank)))
        with own if processes > 1 else nullcontext():
            steps, lessons = self.loader.epoch(self.parts)
            self._steps(steps, lessons, on_step)
        return float(self._sum(self.total)) / processes / steps

    def _steps(
        self, steps: int, lessons: Iterator[list[Lesson]], on_step: Callable[[int, int], None]
    ) -> None:
        for stretch in torch.arange(steps).chunk(SWEEPS):
            for number in stretch.tolist():
                (self.replay or self.learn)(*next(lessons))
                self.average.follow()
                on_step(number + 1, steps)
            if self.rows:
                self.rows.decay(len(stretch))
                self.average.sweep()

    def _sum(self, value: Tensor) -> Tensor:
        """Over all processes."""
        return cast(Tensor, self.fabric.all_reduce(value, reduce_op="sum"))

    def learn(self, *parts: Lesson) -> None:
        """One step of the optimisers, on the parts of one batch."""
        # Each event must weigh the same in the mean of the processes.
        counts = torch.stack([part.counts.sum() for part in parts])
        shares = counts * self.fabric.world_size / self._sum(counts.sum()).clamp(min=1)
        for part, share in zip(parts, shares, strict=True):
            loss = self.objective(part) * share
            loss.backward()
            self.total += loss.detach()
        if self.fabric.world_size > 1:
            average_gradients([x for x in self.model.parameters() if x.requires_grad])
        recording = loss.is_cuda and torch.cuda.is_current_stream_capturing()
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["capturable"] = recording
            optimizer.step()
            optimizer.zero_grad()

    def validate(self) -> float | None:
        """The averaged weights' NDCG@10 over the whole catalogue."""
        if not self.validation:
            return None
        turn = torch.arange(len(self.validation), device=self.fabric.device)
        own = self.validation.select(turn % self.fabric.world_size == self.fabric.global_rank)
        total = torch.zeros((), dtype=torch.float64, device=self.fabric.device)
        try:
            if own:
                placed = rank_targets(Ranker(self.average.model), own)
                total += user_metrics(own.row, placed.full)["ndcg@10"].sum()
        except FloatingPointError:  # All processes must hear of it.
            total += torch.nan
        if math.isnan(ndcg := float(self._sum(total)) / len(self.validation)):
            raise FloatingPointError("a score is NaN or infinite")
        return ndcg

    def state_dict(self) -> dict[str, Any]:
        """All that the next epoch depends on."""
        on_gpu = self.fabric.device.type == "cuda"
        return {
            "model": self.model.state_dict(),
            "average": self.average.model.state_dict(),
            "best": self.best,
            "best_ndcg": self.best_ndcg,
            "optimizer": self.optimizers[0].state_dict(),
            "row_optimizer": self.rows and self.rows.state_dict(),
            "steps": self.average.steps,
            "outcome": asdict(self.outcome),
            "generator": torch.get_rng_state(),
            "gpu_generator": torch.cuda.get_rng_state(self.fabric.device) if on_gpu else None,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Goes on from where `state_dict` was taken."""
        self.model.load_state_dict(state["model"])
        self.average.model.load_state_dict(state["average"])
        self.optimizers[0].load_state_dict(state["optimizer"])
        if self.rows:
            self.rows.load_state_dict(state["row_optimizer"])
        self.best, self.best_ndcg = state["best"], state["best_ndcg"]
        self.average.steps = state["steps"]
        self.outcome = Outcome.of(state["outcome"])
        torch.set_rng_state(state["generator"])
        if state["gpu_generator"] is not None and self.fabric.device.type == "cuda":
            torch.cuda.set_rng_state(state["gpu_generator"], self.fabric.device)

    def _weights(self) -> dict[str, torch.Tensor]:
        return {
            name: tensor.detach().clone() for name, tensor in self.average.model.learned().items()
        }
