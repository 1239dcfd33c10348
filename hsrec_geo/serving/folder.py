"""What goes into a model folder, and how a model comes back from one."""

import os
from dataclasses import asdict
from typing import Any

import torch

from hsrec_geo import models
from hsrec_geo.data import Corpus
from hsrec_geo.data.merging import with_origins
from hsrec_geo.errors import InputError
from hsrec_geo.models import MODELS, Blueprint, Named
from hsrec_geo.ranking import Ranker
from hsrec_geo.serving.horizon import Horizon
from hsrec_geo.serving.journal import Journal
from hsrec_geo.serving.trained import Trained, blank_model
from hsrec_geo.store import Contents, Revision, read_folder, write_folder
from hsrec_geo.train import EpochRecord, Outcome
from hsrec_geo.train.device import choose_device
from hsrec_geo.train.processes import is_main_process

_HORIZON = "horizon/"
_PLACE = ("device", "devices")


def save(
    trained: Trained, path: str | os.PathLike[str], version: str, over: Revision | None = None
) -> Revision | None:
    """Saves the weights, the catalogue, the facts and the histories, observed events included."""
    if not is_main_process():
        return None
    data, tables = trained.journal.folded().to_tables()
    meta = {
        "version": version,
        "model": trained.name,
        "settings": {name: value for name, value in trained.settings.items() if name not in _PLACE},
        "config": asdict(trained.model.config),
        "outcome": asdict(trained.outcome),
        "data": data,
    }
    horizon = {_HORIZON + name: tensor for name, tensor in vars(trained.horizon).items()}
    return write_folder(path, Contents(meta, trained.model.state_dict() | horizon, tables), over)


def load(
    path: str | os.PathLike[str],
    device: str = "auto",
    own_model: Named | None = None,
    encoder: torch.nn.Module | None = None,
) -> tuple[Trained, Revision]:
    """Loads a model onto `device`. Any code that is not ours must come from the caller."""
    place, contents = choose_device(str(device)), read_folder(path)
    meta, tensors = contents.meta, dict(contents.tensors)
    blueprint = _blueprint(path, meta, own_model, encoder)
    try:
        corpus = Corpus.from_tables(meta["data"], contents.tables)
        if corpus.timed and contents.version == 1:
            corpus = corpus.rebuild(with_origins(corpus.interactions))
        parts = [name for name in tensors if name.startswith(_HORIZON)]
        horizon = Horizon(**{name.removeprefix(_HORIZON): tensors.pop(name) for name in parts})
        config = models.configure(
            blueprint, **(meta["config"] | {"device": str(device), "devices": 1})
        )
        model = blank_model(blueprint, config, corpus, len(horizon))
        model.load_state_dict(tensors)
        epochs = [EpochRecord(**epoch) for epoch in meta["outcome"]["epochs"]]
        outcome = Outcome(**(meta["outcome"] | {"epochs": epochs}))
    except (InputError, KeyError, RuntimeError, TypeError) as error:
        if blueprint.name not in MODELS or encoder is not None:
            raise InputError(f"{path} does not fit the given code: {error}") from error
        raise InputError(
            f"{path} was saved by hsrec-geo {meta.get('version')}, and this version cannot"
            f" rebuild it. Use that one, or train again. ({error})"
        ) from error
    ranker = Ranker(model.to(place))
    trained = Trained(blueprint, meta["settings"], ranker, Journal(corpus), horizon, outcome)
    return trained, contents.revision


def _blueprint(
    path: object, meta: dict[str, Any], own_model: Named | None, encoder: torch.nn.Module | None
) -> Blueprint:
    name, custom = str(meta.get("model")), meta.get("config", {}).get("encoder") == "custom"
    if own_model is None and name not in MODELS:
        raise InputError(
            f"{path} holds the model {name!r}, which this version does not have, and loading runs"
            " no code. If it is your own, name it: --model module:Class, or model=Class in Python"
        )
    if custom != (encoder is not None):
        raise InputError(
            f"{path} holds only the weights of a custom encoder: pass a module of the same shape,"
            " as in Recommender.load(path, encoder=module)"
            if custom
            else f"{path} was trained without a custom encoder: leave it out"
        )
    blueprint = Blueprint.of(own_model or name, encoder)
    if blueprint.name != name and (name in MODELS or blueprint.name in MODELS):
        advice = "leave out --model" if name in MODELS else "name its class with --model"
        raise InputError(f"{path} is the model {name}, not {blueprint.name}: {advice}")
    return blueprint
