"""Filters, splits and controls. The functions take a data set, and the classes a `HeteroData`."""

import hsrec_geo.pyg  # noqa: F401

from hsrec_geo.transforms.choice import split
from hsrec_geo.transforms.controls import DropFacts, ShuffleFacts, drop_facts, shuffle_facts
from hsrec_geo.transforms.entropy import EntropyFilter, entropy_filter, user_entropy
from hsrec_geo.transforms.filters import (
    EntityCore,
    KCore,
    RequireFacts,
    entity_core,
    k_core,
    require_facts,
)
from hsrec_geo.transforms.given import given_split
from hsrec_geo.transforms.splits import SPLITS, Split, for_use, unseen

__all__ = [
    "SPLITS",
    "DropFacts",
    "EntityCore",
    "EntropyFilter",
    "KCore",
    "RequireFacts",
    "ShuffleFacts",
    "Split",
    "drop_facts",
    "entity_core",
    "entropy_filter",
    "for_use",
    "given_split",
    "k_core",
    "require_facts",
    "shuffle_facts",
    "split",
    "unseen",
    "user_entropy",
]
