"""Next-item recommendation with a knowledge graph, explained by its paths."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hsrec_geo.version import __version__

if TYPE_CHECKING:
    from hsrec_geo.dataset import Dataset
    from hsrec_geo.errors import InputError
    from hsrec_geo.recommender import Recommender
    from hsrec_geo.study import compare, tune

__all__ = ["Dataset", "InputError", "Recommender", "__version__", "compare", "tune"]

# Importing torch takes seconds, which `hsrec --help` should not wait for.
_MODULES = {
    "Dataset": "dataset",
    "InputError": "errors",
    "Recommender": "recommender",
    "compare": "study",
    "tune": "study",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
