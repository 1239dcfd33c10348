"""The filter that thins out a large knowledge graph."""

import numpy as np

from hsrec_geo.data import Report
from hsrec_geo.transforms.filters import C, keep


def entity_core(corpus: C, min_triples: int) -> C:
    """Keeps the largest part of the graph in which every entity has ``min_triples`` facts.

    All items stay, even those that are left without facts.
    """
    facts = corpus.facts
    while True:
        degree = facts.degrees(len(corpus.items), len(corpus.entities))[1]
        rare = ~np.flatnonzero(degree < min_triples)
        weak = np.isin(facts.head, rare) | np.isin(facts.tail, rare)
        if not weak.any():
            break
        facts = facts[~weak]

    why, report = f"an entity with fewer than {min_triples} triples", Report()
    report.drop(len(corpus.facts) - len(facts), "facts", why, asked=True)
    corpus = corpus.rebuild(facts=facts, report=corpus.report + report)
    events, items = np.ones(len(corpus.interactions), bool), np.ones(len(corpus.items), bool)
    return keep(corpus, events, items, why)
