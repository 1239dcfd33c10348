"""Walks over the facts, and the paths that join a user's events through them."""

from hsrec_geo.sampler.facts import INTERACTS, NO_RELATION, FactGraph
from hsrec_geo.sampler.links import ItemLinks
from hsrec_geo.sampler.paths import PathBatch, PathSampler
from hsrec_geo.sampler.walks import NATIVE, random_walks

__all__ = [
    "INTERACTS",
    "NATIVE",
    "NO_RELATION",
    "FactGraph",
    "ItemLinks",
    "PathBatch",
    "PathSampler",
    "random_walks",
]
