"""The models, each with a typed config, and the registry that finds them by name."""

from hsrec_geo.models.base import Domain, Model, State, VectorModel
from hsrec_geo.models.config import Config
from hsrec_geo.models.hsrec import HSRec, HSRecConfig, HSRecPaperConfig
from hsrec_geo.models.popular import Popular, PopularConfig
from hsrec_geo.models.registry import MODELS, build, configure
from hsrec_geo.models.sasrec import SASRec, SASRecConfig

__all__ = [
    "MODELS",
    "Config",
    "Domain",
    "HSRec",
    "HSRecConfig",
    "HSRecPaperConfig",
    "Model",
    "Popular",
    "PopularConfig",
    "SASRec",
    "SASRecConfig",
    "State",
    "VectorModel",
    "build",
    "configure",
]
