"""One process's part of a training: the epochs, the checkpoint and the progress bar."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from hsrec_geo.errors import InputError
from hsrec_geo.evaluation import Cases
from hsrec_geo.loader import Histories
from hsrec_geo.models import Model
from hsrec_geo.store import save_checkpoint
from hsrec_geo.train.device import seeded
from hsrec_geo.train.diverged import Diverged
from hsrec_geo.train.loop import Loop, Outcome
from hsrec_geo.train.memory import reusing_memory

if TYPE_CHECKING:
    from lightning_fabric import Fabric

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    """Called with a Fabric, it trains, and returns the best weights. Only the first process writes.

    Attributes:
        model: As in `Loop`.
        histories: As in `Loop`.
        validation: As in `Loop`.
        generator: The state that the CPU's generator starts from.
        checkpoint: A file to write after each epoch.
        identity: What that file says of the data and the settings.
        saved: The contents of such a file, to go on from.
        progress: Whether to show progress.
    """

    model: Model
    histories: Histories
    validation: Cases
    generator: Tensor
    checkpoint: Path | None
    identity: dict[str, Any]
    saved: dict[str, Any] | None
    progress: bool

    def __call__(self, fabric: "Fabric") -> tuple[dict[str, Tensor], Outcome]:
        with seeded(fabric.device, self.model.config.seed):
            torch.set_rng_state(self.generator)
            loop = Loop(fabric, self.model, self.histories, self.validation)
            if self.saved:
                loop.load_state_dict(self.saved["loop"])
            try:
                self._epochs(loop, fabric.is_global_zero)
            except FloatingPointError as error:
                done = len(loop.outcome.epochs)
                raise Diverged(
                    f"the loss or the scores are no longer finite in epoch {done + 1}: lower the"
                    f" setting learning_rate, which is {self.model.config.learning_rate:g}",
                    (loop.best, loop.outcome) if loop.outcome.best_epoch else None,
                    done,
                ) from error
            except KeyboardInterrupt:
                if not (epoch := loop.outcome.best_epoch):
                    raise
                loop.outcome.interrupted = True
                if fabric.is_global_zero:
                    logger.warning("interrupted: keeping the model of epoch %d", epoch)
        return loop.best, loop.outcome

    def _epochs(self, loop: Loop, first: bool) -> None:
        from hsrec_geo.train.progress import ProgressBar  # Serving is spared the import of rich.

        before = len(loop.outcome.epochs)
        with reusing_memory(), ProgressBar(self.progress and first) as bar:
            while not loop.finished:
                loop.run_epoch(bar.step)
                if self.checkpoint and first:
                    just_begun = len(loop.outcome.epochs) == before + 1 and not loop.finished
                    self._save(self.checkpoint, loop, must=just_begun)
                bar.epoch(loop.outcome)

    def _save(self, checkpoint: Path, loop: Loop, must: bool) -> None:
        """A disk that is full from the start ends the run. One that fills up later does not."""
        try:
            save_checkpoint(checkpoint, {"identity": self.identity, "loop": loop.state_dict()})
        except InputError as error:
            if must:
                raise
            logger.warning("%s. Training goes on without it", error)
