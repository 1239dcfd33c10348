"""The control for any claim that a graph helps."""

from typing import TypeVar

import numpy as np

from hsrec_geo.data import Corpus, Facts

C = TypeVar("C", bound=Corpus)


def shuffle_facts(corpus: C, seed: int = 0) -> C:
    """Gives each item that has facts those of another, drawn at random.

    The graph keeps its size, its hubs and its coverage, but says nothing true about the items.
    A fact between two items changes only its head.
    """
    facts = corpus.facts
    described = np.flatnonzero(facts.degrees(len(corpus.items), len(corpus.entities))[0])
    items = np.arange(len(corpus.items))
    items[described] = np.random.default_rng(seed).permutation(described)
    moved = facts.renumber(items, ~np.arange(len(corpus.entities)))
    tail = np.where(facts.head >= 0, facts.tail, moved.tail)
    return corpus.rebuild(facts=Facts(moved.head, facts.relation, tail))
