"""The filter that thins out a large knowledge graph."""

import numpy as np

from hsrec_geo.io import Report
from hsrec_geo.transforms.core import core_edges
from hsrec_geo.transforms.filters import C, keep


def entity_core(corpus: C, min_triples: int) -> C:
    """Keeps the largest part of the graph in which every entity has ``min_triples`` facts.

    All items stay, even those that are left without facts.
    """
    facts, entities = corpus.facts, len(corpus.entities)
    least = np.repeat([min_triples, 0], [entities, len(corpus.items)])
    kept = core_edges(entities + facts.head, entities + facts.tail, least)

    why, report = f"an entity with fewer than {min_triples} triples", Report()
    report.drop(int((~kept).sum()), "facts", why, asked=True)
    corpus = corpus.rebuild(facts=facts[kept], report=corpus.report + report)
    events, items = np.ones(len(corpus.interactions), bool), np.ones(len(corpus.items), bool)
    return keep(corpus, events, items, why)
