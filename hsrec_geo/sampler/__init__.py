"""Walks over the facts, and the paths that join a user's events through them."""

import hsrec_geo.pyg  # noqa: F401

from hsrec_geo.sampler.batch import PathBatch
from hsrec_geo.sampler.events import EventGraph
from hsrec_geo.sampler.facts import INTERACTS, NO_RELATION, FactGraph
from hsrec_geo.sampler.hops import Path
from hsrec_geo.sampler.links import ItemLinks
from hsrec_geo.sampler.neighbours import Neighbourhood, NeighbourSampler
from hsrec_geo.sampler.paths import PathSampler
from hsrec_geo.sampler.walks import NATIVE, random_walks

__all__ = [
    "INTERACTS",
    "NATIVE",
    "NO_RELATION",
    "EventGraph",
    "FactGraph",
    "ItemLinks",
    "NeighbourSampler",
    "Neighbourhood",
    "Path",
    "PathBatch",
    "PathSampler",
    "random_walks",
]
