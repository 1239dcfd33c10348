"""Works out, before any request, what depends only on an item or a user."""

from functools import partial

import numpy as np

from hsrec_geo.counts.log import END
from hsrec_geo.serving.requests import everyone
from hsrec_geo.serving.served import Served

_PREPARED_ITEMS = 2**14
"""The neighbours of all other items are worked out when a history first has them."""


def warm_up(served: Served) -> None:
    """Takes a few seconds, after which single requests are several times as fast."""
    scorer = served.scorer
    scorer.warm_up(partial(everyone, served))
    if terms := set(scorer.traits.terms) & {"people", "words"}:
        counts = served.histories.counts
        tables = {"people": counts.logged.people(END), "words": counts.words.neighbours}
        popular = np.argsort(-scorer.popularity)[:_PREPARED_ITEMS]
        for name in terms:
            tables[name].prepare(popular)
