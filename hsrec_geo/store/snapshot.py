"""A trained model with its data: what goes into a model folder, and how it comes back."""

import os
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import torch

from hsrec_geo import models
from hsrec_geo.data import Corpus
from hsrec_geo.errors import InputError
from hsrec_geo.models import MODELS, Config, Domain, Model, ModelSpec, Named
from hsrec_geo.models.spec import split_modules
from hsrec_geo.store.contents import Contents, Revision
from hsrec_geo.store.folder import read_folder, write_folder
from hsrec_geo.store.migrations import migrate_model
from hsrec_geo.store.outcome import Outcome
from hsrec_geo.transforms.cutoff import TrainingCutoff
from hsrec_geo.version import __version__

_CUTOFF, _SUMMARY = "cutoff/", "summary/"
_PLACE = ("device", "devices")


@dataclass(frozen=True)
class Snapshot:
    """A model, and all that it needs to serve and to be trained further.

    Attributes:
        spec: The model's name and code.
        settings: Those that the user gave. All others are in the model's `config`.
        model: The module.
        corpus: The catalogue, the facts and the histories.
        cutoff: Which events the model has learned.
        outcome: How its last training went.
        summary: The counts of its events, if it no longer holds them.
    """

    spec: ModelSpec
    settings: dict[str, Any]
    model: Model
    corpus: Corpus
    cutoff: TrainingCutoff
    outcome: Outcome
    summary: dict[str, np.ndarray]

    @property
    def name(self) -> str:
        return self.spec.name

    def describe(self) -> dict[str, Any]:
        """How the model was trained, as values for JSON."""
        return {
            "model": self.name,
            "settings": asdict(self.model.config),
            "epochs": len(self.outcome.epochs),
            "best_epoch": self.outcome.best_epoch,
            "interrupted": self.outcome.interrupted,
            "train_seconds": self.outcome.train_seconds,
        }


def blank_model(spec: ModelSpec, config: Config, corpus: Corpus, users: int) -> Model:
    """A model that awaits its weights. It knows only the first `users`: the rest came later."""
    domain = Domain.of(corpus)
    domain = replace(domain, user_events=domain.user_events[:users])
    with torch.random.fork_rng(devices=[]):
        return models.build(spec, config, domain, trial=False)


def save_model(
    saved: Snapshot, path: str | os.PathLike[str], over: Revision | None, export: dict[str, bytes]
) -> Revision:
    """Writes a model folder, unless it has changed since the revision `over`."""
    data, tables = saved.corpus.to_tables()
    meta = {
        "version": __version__,
        "model": saved.name,
        "settings": {name: value for name, value in saved.settings.items() if name not in _PLACE},
        "config": asdict(saved.model.config),
        "outcome": asdict(saved.outcome),
        "data": data,
    }
    cutoff = {_CUTOFF + name: tensor for name, tensor in vars(saved.cutoff).items()}
    summary = {_SUMMARY + name: torch.from_numpy(x) for name, x in saved.summary.items()}
    tensors = saved.model.state_dict() | cutoff | summary
    return write_folder(path, Contents(meta, tensors, tables, export=export), over)


def load_model(
    path: str | os.PathLike[str], device: str, own_model: Named | None, **given: Any
) -> tuple[Snapshot, Revision]:
    """Reads a model folder onto the CPU. Any code that is not ours must come from the caller."""
    contents = migrate_model(read_folder(path))
    meta, tensors = contents.meta, dict(contents.tensors)
    spec = _spec(path, meta, own_model, split_modules(given)[1])
    try:
        corpus = Corpus.from_tables(meta["data"], contents.tables)
        cutoff = TrainingCutoff(**_take(tensors, _CUTOFF))
        summary = {name: x.numpy() for name, x in _take(tensors, _SUMMARY).items()}
        implied = {k: x for k, x in meta.get("implied", {}).items() if hasattr(spec.config, k)}
        place = {"device": device, "devices": 1}
        config = models.configure(spec, **(implied | meta["config"] | place))
        model = blank_model(spec, config, corpus, len(cutoff))
        model.load_state_dict(tensors)
        outcome = Outcome.of(meta["outcome"])
    except (InputError, KeyError, RuntimeError, TypeError) as error:
        if spec.name not in MODELS or spec.modules:
            raise InputError(f"{path} does not fit the given code: {error}") from error
        raise InputError(
            f"{path} was saved by hsrec-geo {meta.get('version')}, and this version cannot"
            f" rebuild it. Use that one, or train again. ({error})"
        ) from error
    return Snapshot(
        spec, meta["settings"], model, corpus, cutoff, outcome, summary
    ), contents.revision


def _take(tensors: dict[str, torch.Tensor], prefix: str) -> dict[str, torch.Tensor]:
    names = [name for name in tensors if name.startswith(prefix)]
    return {name.removeprefix(prefix): tensors.pop(name) for name in names}


def _spec(
    path: object, meta: dict[str, Any], own_model: Named | None, modules: dict[str, torch.nn.Module]
) -> ModelSpec:
    name = str(meta.get("model"))
    if own_model is None and name not in MODELS:
        raise InputError(
            f"{path} holds the model {name!r}, which this version does not have, and loading runs"
            ' no code. If it is your own, name its class with model="module:Class"'
        )
    for part in ("encoder", "pooling"):
        if (custom := meta.get("config", {}).get(part) == "custom") != (part in modules):
            raise InputError(
                f"{path} holds only the weights of a custom {part}: pass a module of the same"
                f" shape, as in Recommender.load(path, {part}=module)"
                if custom
                else f"{path} was trained without a custom {part}: leave it out"
            )
    spec = ModelSpec.of(own_model or name, **modules)
    if spec.name != name and (name in MODELS or spec.name in MODELS):
        advice = "leave out model=" if name in MODELS else "name its class with model="
        raise InputError(f"{path} is the model {name}, not {spec.name}: {advice}")
    return spec
