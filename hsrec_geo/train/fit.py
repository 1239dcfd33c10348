"""From a split and a config to a trained model."""

import hashlib
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from hsrec_geo.errors import InputError
from hsrec_geo.evaluation import Cases
from hsrec_geo.filenames import user_path
from hsrec_geo.loader import Histories, Statistics
from hsrec_geo.models import MODELS, Blueprint, Config, Domain, Model, Named, build
from hsrec_geo.store import load_checkpoint
from hsrec_geo.store.checkpoint import check_replaceable
from hsrec_geo.store.files import claimed, reporting
from hsrec_geo.train.device import choose_device, fast_products, seeded
from hsrec_geo.train.diverged import keeping_best
from hsrec_geo.train.loop import Outcome
from hsrec_geo.train.memory import release_memory
from hsrec_geo.train.processes import is_main_process, launch
from hsrec_geo.train.run import Run
from hsrec_geo.transforms import Split

logger = logging.getLogger(__name__)

FEWEST_JUDGES, MOST_JUDGES, SCORES_AN_EVENT = 512, 4096, 500
"""Bounds on the users who judge an epoch, and on their scores for each event that it learns.

They keep validation under a fifth of the default model's training, unless items outnumber events.
"""

_FREE = ("epochs", "patience", "device", "devices", "cuda_graphs", "compile")
_ALL_DENSE = 2**62
"""The `sparse_rows` of a format 1 checkpoint that names none: all its tables are dense."""


def fit(
    name: Named,
    config: Config,
    split: Split,
    *,
    start: Model | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    resume: bool = False,
    progress: bool = False,
) -> tuple[Model, Outcome]:
    """Trains the named model, and leaves the global generators as they were.

    Ctrl-C, once an epoch has finished, ends training and keeps the best weights so far.

    Args:
        name: Which model.
        config: Its settings; open ones are chosen from the training events.
        split: The events to learn from, and those that say when to stop.
        start: A model to go on from, trained on an earlier state of the same `Corpus`.
        checkpoint: A file to write after each epoch.
        resume: Whether to go on from that file, if it exists.
        progress: Whether to show progress on standard error.

    Raises:
        InputError: If the checkpoint cannot be written or another run writes it.
        Diverged: If the loss is no longer finite.
    """
    if resume and checkpoint is None:
        raise InputError("resume needs the checkpoint to go on from")
    file = None if checkpoint is None else user_path(checkpoint)
    release_memory()
    blueprint = Blueprint.of(name)
    config, split = config.narrowed(split)
    data, device = split.data, choose_device(config.device)
    histories = Histories.from_graph(data.graph, data.timed, split.train)
    if not histories.events.target.any():
        raise InputError("there is no event to learn from")
    affordable = SCORES_AN_EVENT * len(histories.events.item) // len(data.items)
    validation = Cases.of(data, split.valid).sample(
        min(MOST_JUDGES, max(FEWEST_JUDGES, affordable))
    )
    config = config.fitted(Statistics.of(histories), split.whole_steps, len(validation))
    domain = Domain.of(data, split.train)
    saved = _saved(file) if file and resume else None
    if saved and saved["identity"].get("sparse_rows", _ALL_DENSE) == _ALL_DENSE:
        config = replace(config, sparse_rows=_ALL_DENSE)

    with seeded(torch.device("cpu"), config.seed):
        model = build(blueprint, config, domain)
        generator = torch.get_rng_state()
    if not list(model.parameters()):
        return model.to(device).eval(), Outcome()
    if histories.length.max() < 2 and not model.needs_ids:
        raise InputError(
            "no user has two events to learn a sequence from; the model `popular` needs none"
        )
    if start is not None:
        model.inherit(start, frozen=False)
    model.replayable &= blueprint.name in MODELS
    identity = _identity(blueprint.name, config, histories, domain) if file else {}
    if saved:
        _check_same(file, saved["identity"], identity)

    def finish(result: tuple[dict[str, torch.Tensor], Outcome]) -> tuple[Model, Outcome]:
        best, outcome = result
        model.load_state_dict(best, strict=False)
        return model.to(device).eval(), outcome

    run = Run(model, histories, validation, generator, file, identity, saved, progress)
    with _writing(file, resume), fast_products(device), keeping_best(finish):
        return finish(launch(run, device, config.devices, all_used=model.replayable))


@contextmanager
def _writing(checkpoint: Path | None, resume: bool) -> Iterator[None]:
    """Makes sure that the checkpoint can be written, and by this run alone."""
    if checkpoint is None or not is_main_process():
        yield
        return
    with claimed(checkpoint):
        with reporting(checkpoint, "save a checkpoint"):
            check_replaceable(checkpoint)
        if checkpoint.exists() and not resume:
            logger.warning(
                "%s is from an earlier run, and is replaced after the first epoch."
                " To go on from it instead, stop now and resume",
                checkpoint,
            )
        yield


def _saved(checkpoint: Path) -> dict[str, Any] | None:
    if checkpoint.exists():
        return load_checkpoint(checkpoint)
    logger.warning("%s does not exist, so training starts from the beginning", checkpoint)
    return None


def _check_same(checkpoint: Path | None, held: dict[str, Any], identity: dict[str, Any]) -> None:
    if changed := [key for key, value in identity.items() if held.get(key, value) != value]:
        raise InputError(
            f"{checkpoint} is from a run with another {', '.join(changed[:3])}: "
            "resume with the same data and settings, or start afresh"
        )


def _identity(name: str, config: Config, histories: Histories, domain: Domain) -> dict[str, Any]:
    """What must stay the same for a run to be resumed. When and where to stop may change."""
    digest = hashlib.sha256()
    features = [] if domain.features is None else [domain.features]
    events = *vars(histories.events).values(), histories.end
    for tensor in (*events, *domain.facts.buffers(), *features):
        digest.update(tensor.cpu().contiguous().numpy().data)
    settings = {k: v for k, v in asdict(config).items() if k not in _FREE}
    return {"model": name, "data set": digest.hexdigest()} | settings
