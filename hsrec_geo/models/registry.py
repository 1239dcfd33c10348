"""Models by name."""

from typing import Any

from hsrec_geo.models.base import Domain, Model
from hsrec_geo.models.config import Config
from hsrec_geo.models.hsrec import HSRec, HSRecConfig, HSRecPaperConfig
from hsrec_geo.models.popular import Popular, PopularConfig
from hsrec_geo.models.sasrec import SASRec, SASRecConfig
from hsrec_geo.models.settings import unknown

MODELS: dict[str, tuple[type[Model], type[Config]]] = {
    "hsrec": (HSRec, HSRecConfig),
    "hsrec-paper": (HSRec, HSRecPaperConfig),
    "sasrec": (SASRec, SASRecConfig),
    "popular": (Popular, PopularConfig),
}


def configure(name: str, /, **settings: Any) -> Config:
    """The named model's defaults, changed by `settings`, whose values may be text."""
    if name not in MODELS:
        raise unknown("model", name, list(MODELS))
    return MODELS[name][1].parse(**settings)


def build(name: str, config: Config, domain: Domain) -> Model:
    """An untrained model. Its weights are drawn from the global generator."""
    return MODELS[name][0](config, domain)
