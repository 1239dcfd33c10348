"""Filters, splits and controls: functions from a corpus to a corpus, or to a split of it."""

import hsrec_geo.pyg  # noqa: F401

from hsrec_geo.transforms.choice import split
from hsrec_geo.transforms.entities import entity_core
from hsrec_geo.transforms.entropy import entropy_filter, user_entropy
from hsrec_geo.transforms.filters import k_core, require_facts
from hsrec_geo.transforms.given import given_split
from hsrec_geo.transforms.shuffle import shuffle_facts
from hsrec_geo.transforms.splits import SPLITS, Split, for_use, unseen
from hsrec_geo.transforms.thinning import drop_facts

__all__ = [
    "SPLITS",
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
