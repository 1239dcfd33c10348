"""From a split and a config to a trained model."""

import copy
import logging
import os
import time
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from hsrec_geo.data.merging import DAY
from hsrec_geo.errors import InputError
from hsrec_geo.evaluation import Cases, evaluate
from hsrec_geo.filenames import user_path
from hsrec_geo.loader import Statistics
from hsrec_geo.loader.shards import Shard
from hsrec_geo.models import MODELS, Baseline, Config, HSRec, Model, ModelSpec, Named, build
from hsrec_geo.ranking import Ranker
from hsrec_geo.store import Outcome
from hsrec_geo.train.checkpoint import Checkpoint
from hsrec_geo.train.device import choose_device, seeded, tf32_matmul
from hsrec_geo.train.gates import fit_gates
from hsrec_geo.train.grid import choose_settings
from hsrec_geo.train.group import is_main_process, on_first
from hsrec_geo.train.holdings import Holdings
from hsrec_geo.train.processes import launch
from hsrec_geo.train.sharded import holdings_of
from hsrec_geo.train.trainer import Trainer
from hsrec_geo.transforms import Split

if TYPE_CHECKING:
    from lightning_fabric import Fabric

logger = logging.getLogger(__name__)

FEWEST_USERS, MOST_USERS, SCORES_AN_EVENT = 512, 4096, 500
"""Bounds on the validation users, and on their scores for each event that an epoch learns.

They keep validation under a fifth of the default model's training, unless items outnumber events.
"""

REFIT_EPOCHS = 2
"""How long a model goes on when nothing is left to validate on."""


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
    if not is_main_process():
        Holdings(split).set_aside()
    return on_first(partial(_fit, name, config, split, start, checkpoint, resume, progress))


def _fit(
    name: Named,
    config: Config,
    split: Split,
    start: Model | None,
    checkpoint: str | os.PathLike[str] | None,
    resume: bool,
    progress: bool,
) -> tuple[Model, Outcome]:
    file = None if checkpoint is None else Checkpoint(user_path(checkpoint), resume)
    spec, (config, narrowed) = (
        ModelSpec.of(name),
        (file.adapt(config) if file else config).filtered(split),
    )
    with file.claimed() if file else nullcontext():
        model, outcome = fit_weights(spec, config, narrowed, start, file, progress)
        if outcome.diverged:
            return model, outcome
        started = time.perf_counter()
        try:
            if isinstance(model, Baseline):
                model.config = choose_settings(model, config, narrowed, start)
            model = finish(spec, model, outcome, narrowed, split, warm=start is not None)
        except KeyboardInterrupt:
            outcome.interrupted = True
        outcome.finish_seconds = time.perf_counter() - started
    return model, outcome


def finish(
    spec: ModelSpec, model: Model, outcome: Outcome, split: Split, whole: Split, warm: bool
) -> Model:
    """Fits the gates on the held-back events, and then learns those too."""
    if isinstance(model, HSRec) and model.gated:
        model.centre()
        if not warm or split.valid.any():
            logger.info("Fitting the gates")
            model.gated = fit_gates(copy.deepcopy(model), split)
    config, known = model.config, whole.before_test
    if outcome.interrupted or not config.refit or known.equal(whole.train):
        return model
    validation = evaluate(Ranker(model), split, split.valid) if whole.test.any() else None
    logger.info("Learning from the events that were held back")
    everything = Split(whole.data, whole.name, known, torch.zeros_like(known), whole.test)
    brief = replace(config, epochs=min(config.epochs, REFIT_EPOCHS))
    final, last = fit_weights(spec, *brief.filtered(everything), model, None, False)
    outcome.interrupted = last.interrupted
    if last.diverged or last.interrupted:
        return model
    for part in final.modules():
        if isinstance(part, Model):
            part.config = config
    if isinstance(final, HSRec) and final.gated:
        final.centre()
    outcome.refitted, outcome.validation = True, validation
    return final


def fit_weights(
    spec: ModelSpec,
    config: Config,
    split: Split,
    start: Model | None,
    file: Checkpoint | None,
    progress: bool,
) -> tuple[Model, Outcome]:
    """Trains the weights on the training events."""
    data, device = split.data, choose_device(config.device)
    if not (split.train & data.interactions.target).any():
        raise InputError("there is no event to learn from")
    if config.clock and not data.timed:
        raise InputError("setting clock needs events with times: leave it out")
    holdings = holdings_of(split)
    statistics = holdings.statistics()
    validation = _validation(split, statistics)
    if split.in_order and not data.timed:  # The rows are the clock, a nanosecond each.
        statistics = replace(statistics, period=statistics.events / DAY)
    if split.every_prefix and config.refit is None:
        config = replace(config, refit=True)
    config = config.fitted(statistics, split.whole_steps, len(validation), split.by_clock)
    domain = holdings.domain()

    with seeded(torch.device("cpu"), config.seed):
        model = build(spec, config, domain)
        generator = torch.get_rng_state()
    holdings.check(model)
    if not list(model.parameters()):
        return model.to(device).eval(), Outcome()
    if domain.user_events.max() < 2 and not model.needs_ids:
        raise InputError(
            "no user has two events to learn a sequence from; the model `popular` needs none"
        )
    if start is not None:
        model.inherit(start, frozen=False)
    model.replayable &= spec.name in MODELS
    if file:
        file.identify(spec.name, config, split, domain)
    work = partial(_train, model, validation, generator, file, progress)
    works = holdings.works(work, domain, model, device)
    holdings.set_aside()
    best, outcome = launch(works, device)
    model.load_state_dict(best, strict=False)
    return model.to(device).eval(), outcome


def _validation(split: Split, statistics: Statistics) -> Cases:
    """The cases that score an epoch, with no event but those of their histories."""
    affordable = SCORES_AN_EVENT * statistics.events // len(split.data.items)
    cases = Cases.of(split.data, split.valid, split.every_prefix)
    cases = cases.sample(min(MOST_USERS, max(FEWEST_USERS, affordable)))
    history = cases.histories
    time = history.events.time[history.end] - 1 if split.by_clock else None
    return replace(cases, query=replace(cases.query, history=history.compact(), time=time))


def _train(
    model: Model,
    validation: Cases,
    generator: Tensor,
    checkpoint: Checkpoint | None,
    progress: bool,
    shard: Shard,
    fabric: "Fabric",
) -> tuple[dict[str, Tensor], Outcome]:
    """One process's part, from the state `generator` of the CPU's generator."""
    with seeded(fabric.device, model.config.seed), tf32_matmul(fabric.device):
        torch.set_rng_state(generator)
        trainer = Trainer(fabric, model, shard, validation, not checkpoint or checkpoint.sparse)
        trainer.run(checkpoint, progress)
    return trainer.best, trainer.outcome
