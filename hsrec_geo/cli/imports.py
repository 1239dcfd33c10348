"""Imports that take seconds, and that an install for serving may lack."""

import gc
from functools import cache
from importlib import import_module
from types import ModuleType

from hsrec_geo.errors import InputError

_TRAINING = ("jinja2", "lightning_fabric", "pooch", "scipy", "torch", "torch_geometric")


@cache
def imported(module: str) -> ModuleType:
    """What imports make lives to the end. Left to the collector, it would cost a second."""
    gc.disable()
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        if str(error.name).partition(".")[0] not in _TRAINING:
            raise
        raise InputError(
            f"this needs a full install, and {error.name} is missing. Without torch,"
            " recommend, similar and serve take a folder that hsrec export has written"
        ) from error
    finally:
        gc.freeze()
        gc.enable()
