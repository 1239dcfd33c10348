"""From a split and a config to a trained model."""

import os
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from hsrec_geo.errors import InputError
from hsrec_geo.evaluation import Cases
from hsrec_geo.filenames import user_path
from hsrec_geo.loader import Histories, Statistics
from hsrec_geo.models import MODELS, Config, Domain, Model, ModelSpec, Named, build
from hsrec_geo.store import Outcome
from hsrec_geo.train.checkpoint import Checkpoint
from hsrec_geo.train.device import choose_device, seeded, tf32_matmul
from hsrec_geo.train.processes import launch
from hsrec_geo.train.trainer import Trainer
from hsrec_geo.transforms import Split

if TYPE_CHECKING:
    from lightning_fabric import Fabric

FEWEST_USERS, MOST_USERS, SCORES_AN_EVENT = 512, 4096, 500
"""Bounds on the validation users, and on their scores for each event that an epoch learns.

They keep validation under a fifth of the default model's training, unless items outnumber events.
"""

_ALL_DENSE = 2**62
"""The `sparse_rows` of a checkpoint that names none: all its tables are dense."""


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

    Ctrl-C, once an epoch has finished, ends training and keeps the best weights so far. So does
    divergence. The outcome tells.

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
    """
    if resume and checkpoint is None:
        raise InputError("resume needs the checkpoint to go on from")
    file = None if checkpoint is None else Checkpoint(user_path(checkpoint), resume)
    spec = ModelSpec.of(name)
    config, split = config.filtered(split)
    data, device = split.data, choose_device(config.device)
    histories = Histories.from_graph(data.graph, data.timed, split.train)
    if not histories.events.target.any():
        raise InputError("there is no event to learn from")
    affordable = SCORES_AN_EVENT * len(histories.events.item) // len(data.items)
    validation = Cases.of(data, split.valid).sample(min(MOST_USERS, max(FEWEST_USERS, affordable)))
    config = config.fitted(Statistics.of(histories), split.whole_steps, len(validation))
    domain = Domain.of(data, split.train)
    if file and file.state and file.identity.get("sparse_rows", _ALL_DENSE) == _ALL_DENSE:
        config = replace(config, sparse_rows=_ALL_DENSE)

    with seeded(torch.device("cpu"), config.seed):
        model = build(spec, config, domain)
        generator = torch.get_rng_state()
    if not list(model.parameters()):
        return model.to(device).eval(), Outcome()
    if histories.length.max() < 2 and not model.needs_ids:
        raise InputError(
            "no user has two events to learn a sequence from; the model `popular` needs none"
        )
    if start is not None:
        model.inherit(start, frozen=False)
    model.replayable &= spec.name in MODELS
    if file:
        file.identify(spec.name, config, histories, domain)
    work = partial(_train, model, histories, validation, generator, file, progress)
    with file.claimed() if file else nullcontext(), tf32_matmul(device):
        best, outcome = launch(work, device, config.devices, all_used=model.replayable)
    model.load_state_dict(best, strict=False)
    return model.to(device).eval(), outcome


def _train(
    model: Model,
    histories: Histories,
    validation: Cases,
    generator: Tensor,
    checkpoint: Checkpoint | None,
    progress: bool,
    fabric: "Fabric",
) -> tuple[dict[str, Tensor], Outcome]:
    """One process's part, from the state `generator` of the CPU's generator."""
    with seeded(fabric.device, model.config.seed):
        torch.set_rng_state(generator)
        trainer = Trainer(fabric, model, histories, validation)
        trainer.run(checkpoint, progress)
    return trainer.best, trainer.outcome
