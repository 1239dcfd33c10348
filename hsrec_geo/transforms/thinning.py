"""An incomplete graph, to measure what missing facts cost and whether they can be found again."""

import numpy as np

from hsrec_geo.errors import InputError
from hsrec_geo.io import Report
from hsrec_geo.transforms.filters import C


def drop_facts(corpus: C, share: float, seed: int = 0) -> C:
    """Removes a share of the facts, drawn at random. Every node and edge type keeps its number.

    With one seed, a larger share removes all that a smaller one does.
    """
    if not 0 <= share <= 1:
        raise InputError(f"the share of facts to drop must be from 0 to 1, not {share}")
    facts, report = corpus.facts, Report()
    count = round(share * len(facts))
    kept = np.random.default_rng(seed).permutation(len(facts))[count:]
    report.drop(count, "facts", f"a random share of {share:g}", asked=True)
    return corpus.rebuild(facts=facts[kept], report=corpus.report + report)
