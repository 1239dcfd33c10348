"""Next-item recommendation with a knowledge graph, explained by its paths."""

from typing import TYPE_CHECKING

from hsrec_geo.lazy import lazy_names
from hsrec_geo.version import __version__

if TYPE_CHECKING:
    from hsrec_geo.dataset import Dataset
    from hsrec_geo.errors import InputError
    from hsrec_geo.exported import Exported
    from hsrec_geo.recommender import Recommender
    from hsrec_geo.study import compare, tune

__all__ = ["Dataset", "Exported", "InputError", "Recommender", "__version__", "compare", "tune"]

# Importing torch takes seconds, which `hsrec --help` should not wait for.
__getattr__ = lazy_names(
    __name__,
    dataset="Dataset",
    errors="InputError",
    exported="Exported",
    recommender="Recommender",
    study="compare tune",
)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
