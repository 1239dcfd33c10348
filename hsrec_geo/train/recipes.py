"""From data to a `Snapshot`: anew, or going on from an earlier one."""

import logging
from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from typing import Any

import torch
from torch_geometric.data import HeteroData
from torch_geometric.utils import scatter

from hsrec_geo import models
from hsrec_geo.data import Corpus, adopt_graph
from hsrec_geo.errors import InputError
from hsrec_geo.filenames import user_path
from hsrec_geo.io import DropReport, Schema
from hsrec_geo.models import Config, ModelSpec, TrainingConfig
from hsrec_geo.store import Snapshot
from hsrec_geo.train.checkpoint import Checkpoint
from hsrec_geo.train.fit import REFIT_EPOCHS, fit
from hsrec_geo.train.sharded import FirstShard, without_events
from hsrec_geo.transforms import Split, for_use, unseen
from hsrec_geo.transforms.cutoff import TrainingCutoff
from hsrec_geo.transforms.splits import latest, validation_unit

logger = logging.getLogger(__name__)

_BLIND_EPOCHS, _FEWEST_NEW_USERS = 20, 100
_PENALTIES = {"gate_decay", "entropy_weight", "completion_weight", "completion_facts"}
_ADJUSTABLE = {field.name for field in fields(TrainingConfig)} | _PENALTIES
"""The settings that do not shape the weights."""


def train_anew(
    spec: ModelSpec, settings: dict[str, Any], data: Corpus | Split | HeteroData, **run: Any
) -> Snapshot:
    """Trains on all of a corpus, or on the training part of a split.

    Args:
        spec: Which model.
        settings: Changes to its defaults.
        data: What to learn from.
        **run: As for `fit`.
    """
    if isinstance(data, HeteroData):
        data = adopt_graph(Corpus(), data)
    if not isinstance(data, Corpus | Split):
        raise InputError(
            f"fit takes a Dataset or a split of one, not {type(data).__name__}:"
            " read tables with Dataset.from_files or Dataset.from_frames"
        )
    config = models.configure(spec, **settings)
    if isinstance(data, Split):
        return _train(spec, settings, config, data, **run)
    config = _for_use(config, **run)
    everything = torch.tensor(True).expand(len(data.interactions))  # a view, which takes no memory
    split = latest(data, everything, config.seed) if config.refit else for_use(data, config.seed)
    return _train(spec, settings, config, split, **run)


def train_further(
    old: Snapshot,
    tables: Mapping[str, Any],
    reading: Mapping[str, Any],
    settings: dict[str, Any],
    **run: Any,
) -> Snapshot:
    """Goes on from a model's weights, on the events that it holds and on new ones.

    Args:
        old: The model so far. It is left as it is.
        tables: The arguments of `Corpus.extend`.
        reading: Options of `Dataset.from_files`, where these tables differ from the first.
        settings: Changes to how the model is trained.
        **run: As for `fit`.
    """
    config = _for_use(_adjust(old, settings), **run)
    held = old.corpus
    corpus = replace(held, schema=_reread(held.schema, reading)).extend(**tables)
    learned = int(old.model.popularity.sum())
    anonymous = held.users.array[: len(old.cutoff)].null_count == len(old.cutoff)
    if anonymous and corpus.interactions.target.sum() < learned:
        raise InputError(
            f"this model learned from {learned:,} events but holds no histories, so it would"
            " unlearn them: give the old events together with the new"
        )
    settings = old.settings | {name: getattr(config, name) for name in settings}
    split = (_latest_unlearned if config.refit else _hold_back)(corpus, old.cutoff, config.seed)
    return _train(old.spec, settings, config, split, start=old.model, **run)


def _train(
    spec: ModelSpec, settings: dict[str, Any], config: Config, split: Split, **run: Any
) -> Snapshot:
    if not split.valid.any() and "epochs" not in settings:
        config = replace(
            config, epochs=min(config.epochs, REFIT_EPOCHS if "start" in run else _BLIND_EPOCHS)
        )
        logger.info("No event can validate, so training ends after %d epochs", config.epochs)
    model, outcome = fit(spec, config, split, **run)
    # Without the test events, `recommend` returns the very lists that the test metrics measure.
    events = split.data.interactions
    known = events.select(~unseen(events, split.test).numpy())
    # The report may quote the ids of users, who could then never be forgotten.
    corpus = split.data.rebuild(known, report=DropReport())
    learned = (
        replace(split, train=split.before_test, valid=split.test) if outcome.refitted else split
    )
    saved = Snapshot(spec, settings, model, corpus, TrainingCutoff.of(learned), outcome, {})
    return without_events(saved) if isinstance(corpus, FirstShard) else saved


def _for_use(config: Config, checkpoint: Any = None, resume: bool = False, **_: Any) -> Config:
    """A model for use learns from everything, unless it goes on with a run that did not."""
    if checkpoint is not None and resume and user_path(checkpoint).exists():
        config = Checkpoint(user_path(checkpoint), resume).adapt(config)
    return replace(config, refit=config.refit is not False)


def _latest_unlearned(corpus: Corpus, cutoff: TrainingCutoff, seed: int) -> Split:
    """Validates on new events alone, and on none if too few users have any."""
    split = latest(corpus, ~cutoff.covers(corpus.interactions), seed)
    if len(corpus.interactions.user[split.valid].unique_consecutive()) >= _FEWEST_NEW_USERS:
        return split
    return replace(split, train=torch.ones_like(split.train), valid=split.test)


def _hold_back(corpus: Corpus, cutoff: TrainingCutoff, seed: int) -> Split:
    """Like `for_use`, but judged only on events that the weights have not learned already.

    The users who were held back before are held back again, with a sample of the new ones.
    """
    sample, events = for_use(corpus, seed), corpus.interactions
    chosen = events.user[sample.valid].bincount(minlength=len(corpus.users)) > 0
    if cutoff.held_back.any():
        chosen[: len(cutoff)] = cutoff.held_back
    unit = validation_unit(events)
    last = scatter(unit * events.target, events.user, reduce="max")[events.user]
    valid = chosen[events.user] & events.target & (unit == last) & ~cutoff.covers(events)
    late = valid.new_zeros(len(corpus.users)).index_fill_(0, events.user[valid], True)
    return replace(sample, train=~late[events.user] | (unit < last), valid=valid)


def _adjust(old: Snapshot, settings: dict[str, Any]) -> Config:
    """The model's config with these changes. Open training settings are chosen again."""
    fitted, asked = (
        asdict(old.model.config),
        asdict(models.configure(old.spec, **old.settings)),
    )
    reopened = {name: None for name in _ADJUSTABLE & asked.keys() if asked[name] is None}
    reopened["epochs"] = asked["epochs"]
    reopened.pop("filter_seen", None)  # What users are offered must not change from week to week.
    config = models.configure(old.spec, **(fitted | reopened | settings))
    fixed = {name: fitted[name] for name in settings.keys() - _ADJUSTABLE}
    for name in fixed:
        if getattr(config, name) not in (None, fitted[name]):
            raise InputError(
                f"setting {name} is {fitted[name]} in the trained model, and cannot change:"
                " train a new one"
            )
    return replace(config, **fixed)


def _reread(schema: Schema, reading: Mapping[str, Any]) -> Schema:
    """The schema with other columns or formats. Which events count must stay as it was."""
    for name, value in reading.items():
        same = hasattr(schema, name) and getattr(schema, name) == value
        if not (same or name.endswith("_column") or name in ("date_format", "encoding")):
            raise InputError(f"{name}= cannot be applied to a trained model's data: leave it out")
    return replace(schema, **reading)
