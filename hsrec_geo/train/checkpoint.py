"""The file from which a training can go on."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from hsrec_geo.errors import InputError
from hsrec_geo.models import Config, Domain
from hsrec_geo.store import load_checkpoint, save_checkpoint
from hsrec_geo.store.checkpoint import check_replaceable
from hsrec_geo.store.files import claimed, reporting
from hsrec_geo.transforms import Split

logger = logging.getLogger(__name__)

_FREE = ("epochs", "patience", "device", "devices", "cuda_graphs", "compile")


@dataclass
class Checkpoint:
    """A file that is written after each epoch.

    Attributes:
        file: Its name.
        resume: Whether to go on from what it holds.
        identity: What must stay the same for that: the data and the settings.
        state: What it held of the `Trainer`, if training goes on.
        implied: What its run did in the place of settings that its format lacks.
    """

    file: Path
    resume: bool
    identity: dict[str, Any] = field(default_factory=dict)
    state: dict[str, Any] | None = None
    implied: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.resume and self.file.exists():
            saved = load_checkpoint(self.file)
            self.identity, self.state = saved["identity"], saved["trainer"]
            self.implied = saved.get("implied", {})
        elif self.resume:
            logger.warning("%s does not exist, so training starts from the beginning", self.file)

    @property
    def sparse(self) -> bool:
        """False if it goes on with a run that updated every table whole."""
        return self.state is None or bool(self.state.get("row_optimizer"))

    def adapt(self, config: Config) -> Config:
        """The config, with the settings that are newer than the checkpoint as they were for it."""
        return replace(config, **{k: x for k, x in self.implied.items() if hasattr(config, k)})

    def identify(self, name: str, config: Config, split: Split, domain: Domain) -> None:
        """Notes what this run is, and refuses to resume another. When to stop may change."""
        digest = hashlib.sha256()
        features = [] if domain.features is None else [domain.features]
        events, train = split.data.interactions, split.train.numpy()
        for column in (events.item, events.time, events.step, events.kind, events.target):
            digest.update(column.numpy()[train].data)
        for tensor in (domain.user_events.cumsum(0), *domain.facts.buffers(), *features):
            digest.update(tensor.cpu().contiguous().numpy().data)
        settings = {k: v for k, v in asdict(config).items() if k not in _FREE}
        # Of a sharded log, only these counts say what the other processes hold.
        counts = hashlib.sha256(domain.item_events.numpy().data).hexdigest()
        own = {"model": name, "data set": digest.hexdigest(), "count of events": counts}
        held, self.identity = self.identity, own | settings
        if changed := [
            key for key, value in self.identity.items() if held.get(key, value) != value
        ]:
            raise InputError(
                f"{self.file} is from a run with another {', '.join(changed[:3])}: "
                "resume with the same data and settings, or start afresh"
            )

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Makes sure that the file can be written, and by this run alone."""
        with claimed(self.file):
            with reporting(self.file, "save a checkpoint"):
                check_replaceable(self.file)
            if self.file.exists() and not self.resume:
                logger.warning(
                    "%s is from an earlier run, and is replaced after the first epoch."
                    " To go on from it instead, stop now and resume",
                    self.file,
                )
            yield

    def save(self, state: dict[str, Any], must: bool) -> None:
        """A disk that is full from the start ends the run. One that fills up later does not."""
        try:
            parts = {"identity": self.identity, "implied": self.implied, "trainer": state}
            save_checkpoint(self.file, parts)
        except InputError as error:
            if must:
                raise
            logger.warning("%s. Training goes on without it", error)
