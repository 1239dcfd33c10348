"""The code behind a model's name: ours, or the caller's own."""

import copy
import os
import sys
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any, TypeAlias, get_type_hints

import torch

from hsrec_geo.errors import InputError
from hsrec_geo.models.base import Domain, Model
from hsrec_geo.models.config import Config
from hsrec_geo.models.registry import MODELS
from hsrec_geo.models.settings import unknown


@dataclass(frozen=True)
class Blueprint:
    """All that it takes to build a model, but for its settings and its data.

    Attributes:
        name: A key of `MODELS`, or ``module:Class``.
        model: Its class.
        config: The class of its settings.
        encoder: The caller's own GNN, if any. Each model gets a copy.
    """

    name: str
    model: type[Model]
    config: type[Config]
    encoder: torch.nn.Module | None = None

    @classmethod
    def of(cls, model: "Named", encoder: torch.nn.Module | None = None) -> "Blueprint":
        """Finds a model. It imports ``module:Class``, so such a name must come from the caller."""
        if isinstance(model, Blueprint):
            return model if encoder is None else replace(model, encoder=encoder)
        if isinstance(model, str) and ":" not in model:
            if model not in MODELS:
                raise unknown("model", model, list(MODELS))
            return cls(model, *MODELS[model], encoder)
        found = _import(model) if isinstance(model, str) else model
        if not (isinstance(found, type) and issubclass(found, Model)):
            raise InputError(f"{model!r} is no subclass of hsrec_geo.models.Model")
        name = model if isinstance(model, str) else f"{found.__module__}:{found.__qualname__}"
        return cls(name, found, _config_of(found), encoder)


Named: TypeAlias = str | type[Model] | Blueprint
"""A key of `MODELS`, ``module:Class``, a subclass of `Model`, or a `Blueprint`."""


def configure(model: Named, /, **settings: Any) -> Config:
    """The model's defaults, changed by `settings`, whose values may be text."""
    return Blueprint.of(model).config.parse(**settings)


def build(model: Named, config: Config, domain: Domain) -> Model:
    """An untrained model. Its weights are drawn from the global generator."""
    blueprint = Blueprint.of(model)
    parts: dict[str, Any] = {}
    if blueprint.encoder is not None:
        parts["encoder"] = copy.deepcopy(blueprint.encoder).cpu()
    return blueprint.model(config, domain, **parts)


def _import(name: str) -> object:
    """Looks in the working directory too, as `python` does and an installed command does not."""
    sys.path.append(here := os.curdir)
    try:
        return resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"cannot load the model {name!r}, given as module:Class: {error}"
        ) from error
    finally:
        sys.path.remove(here)
        sys.path_importer_cache.pop(here, None)


def _config_of(model: type[Model]) -> type[Config]:
    """The annotation of `config` in the nearest constructor that has one."""
    constructors = (vars(parent).get("__init__") for parent in model.__mro__)
    hints = (get_type_hints(constructor) for constructor in constructors if constructor)
    return next(hint["config"] for hint in hints if "config" in hint)
