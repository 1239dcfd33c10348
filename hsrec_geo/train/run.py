"""One process's part of a training: the epochs, the checkpoint and the progress bar."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from hsrec_geo.evaluation import Cases
from hsrec_geo.loader import Histories
from hsrec_geo.models import Model
from hsrec_geo.store import save_checkpoint
from hsrec_geo.train.device import seeded
from hsrec_geo.train.loop import Loop, Outcome
from hsrec_geo.train.memory import reusing_memory
from hsrec_geo.train.progress import ProgressBar

if TYPE_CHECKING:
    from lightning.fabric import Fabric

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
            except KeyboardInterrupt:
                if not (epoch := loop.outcome.best_epoch):
                    raise
                loop.outcome.interrupted = True
                logger.warning("interrupted: keeping the model of epoch %d", epoch)
        return loop.best, loop.outcome

    def _epochs(self, loop: Loop, first: bool) -> None:
        with reusing_memory(), ProgressBar(self.progress and first) as bar:
            while not loop.finished:
                loop.run_epoch(bar.step)
                if self.checkpoint and first:
                    state = {"identity": self.identity, "loop": loop.state_dict()}
                    save_checkpoint(self.checkpoint, state)
                bar.epoch(loop.outcome)
