"""The code behind a model's name: ours, or the caller's own."""

import copy
import inspect
import os
import sys
import traceback
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from pkgutil import resolve_name
from types import SimpleNamespace
from typing import Any, TypeAlias, get_type_hints

import torch
from torch_geometric.nn.resolver import aggregation_resolver

from hsrec_geo.errors import InputError, unknown
from hsrec_geo.models.base import Domain, Model
from hsrec_geo.models.config import Config
from hsrec_geo.models.registry import MODELS
from hsrec_geo.models.trial import size_lazy_layers, try_out


@dataclass(frozen=True)
class ModelSpec:
    """All that it takes to build a model, but for its settings and its data.

    Attributes:
        name: A key of `MODELS`, or ``module:Class``.
        model: Its class.
        config: The class of its settings.
        modules: The caller's own `encoder` and `pooling`, if any. Each model gets copies.
    """

    name: str
    model: type[Model]
    config: type[Config]
    modules: dict[str, torch.nn.Module] = field(default_factory=dict)

    @classmethod
    def of(cls, model: "Named", **modules: torch.nn.Module) -> "ModelSpec":
        """Finds a model. It imports ``module:Class``, so such a name must come from the caller."""
        if isinstance(model, ModelSpec):
            return replace(model, modules=model.modules | modules)
        if isinstance(model, str) and ":" not in model:
            if model not in MODELS:
                raise unknown("model", model, list(MODELS))
            return cls(model, *MODELS[model], modules)
        found = _import(model) if isinstance(model, str) else model
        if not (isinstance(found, type) and issubclass(found, Model)):
            raise InputError(f"{model!r} is no subclass of hsrec_geo.models.Model")
        name = model if isinstance(model, str) else f"{found.__module__}:{found.__qualname__}"
        return cls(name, found, _config_of(found), modules)


Named: TypeAlias = str | type[Model] | ModelSpec
"""A key of `MODELS`, ``module:Class``, a subclass of `Model`, or a `ModelSpec`."""


def split_modules(settings: dict[str, Any]) -> tuple[dict[str, Any], dict[str, torch.nn.Module]]:
    """Takes the modules out of settings, which then say ``custom``.

    An aggregation that PyG builds from its name alone becomes that name, and so loads by itself.
    """
    modules = {key: x for key, x in settings.items() if isinstance(x, torch.nn.Module)}
    settings = settings | dict.fromkeys(modules, "custom")
    if (pooling := modules.get("pooling")) is not None:
        name = type(pooling).__name__
        with suppress(RuntimeError, TypeError, ValueError):
            stock = aggregation_resolver(name)
            if type(stock) is type(pooling) and vars(stock) == vars(pooling):
                settings["pooling"] = name.removesuffix("Aggregation").lower()
                del modules["pooling"]
    return settings, modules


def configure(model: Named, /, **settings: Any) -> Config:
    """The model's defaults, changed by `settings`, whose values may be text."""
    return ModelSpec.of(model).config.parse(**settings)


def build(model: Named, config: Config, domain: Domain, trial: bool = True) -> Model:
    """An untrained model. Its weights are drawn from the global generator.

    With `trial`, a model of the caller's own must first pass `try_out`.
    """
    spec = ModelSpec.of(model)
    parts = {name: copy.deepcopy(module).cpu() for name, module in spec.modules.items()}
    built = spec.model(config, domain, **parts)
    size_lazy_layers(built)
    if trial and spec.name not in MODELS:
        try_out(built)
    return built


def _import(name: str) -> object:
    """Looks in the working directory too, as `python` does and an installed command does not."""
    module, _, attribute = name.rpartition(":")
    if module.endswith(".py"):
        raise InputError(
            f"{name!r} names a file, not a module: give {Path(module).stem}:{attribute}, with the"
            " file in the working directory or on PYTHONPATH"
        )
    sys.path.append(here := os.curdir)
    try:
        return resolve_name(name)
    except Exception as error:
        raise InputError(
            f"cannot load the model {name!r}, given as module:Class:"
            f" {_place(error)}{type(error).__name__}: {error}"
        ) from error
    finally:
        sys.path.remove(here)
        sys.path_importer_cache.pop(here, None)


def _place(error: Exception) -> str:
    """The line of the imported file that failed, if the import came that far."""
    frames = traceback.extract_tb(error.__traceback__)
    file = next((frame.filename for frame in frames if frame.name == "<module>"), None)
    lines = [frame.lineno for frame in frames if frame.filename == file]
    return f"{file}, line {lines[-1]}: " if lines else ""


def _config_of(model: type[Model]) -> type[Config]:
    """The annotation of `config` in the nearest constructor that has one."""
    constructors = (vars(parent).get("__init__") for parent in model.__mro__)
    nearest: Any = next(c for c in constructors if "config" in getattr(c, "__annotations__", ()))
    config = nearest.__annotations__["config"]
    # It alone is resolved, since the others may name what only a type checker imports.
    with suppress(NameError):
        alone = SimpleNamespace(__annotations__={"config": config})
        config = get_type_hints(alone, inspect.unwrap(nearest).__globals__)["config"]
    if not (isinstance(config, type) and issubclass(config, Config)):
        raise InputError(
            f"{model.__name__} annotates config with {config!r}, which is no subclass of"
            " hsrec_geo.models.Config that its module defines or imports"
        )
    if inspect.get_annotations(config) and "__dataclass_fields__" not in vars(config):
        raise InputError(
            f"the settings of {config.__name__} would be ignored:"
            " put @dataclass(frozen=True, kw_only=True) above it"
        )
    return config
