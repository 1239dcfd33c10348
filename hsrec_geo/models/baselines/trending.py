"""What everyone is choosing now."""

import numpy as np

from hsrec_geo.counts.request import Request
from hsrec_geo.counts.tallies import LogTallies
from hsrec_geo.counts.trend import decay
from hsrec_geo.loader import Query
from hsrec_geo.models.base import Domain
from hsrec_geo.models.baselines.base import Baseline
from hsrec_geo.models.baselines.config import BaselineConfig


class Trending(Baseline):
    """Scores an item by everyone's target events, each halved for every `half_life` of its age."""

    config: BaselineConfig

    def __init__(self, config: BaselineConfig, domain: Domain) -> None:
        super().__init__(config, domain)

    def terms(self, query: Query) -> dict[str, np.ndarray]:
        return {"trend": trend(query.request(bool(self.config.clock)), self.config)}


def trend(request: Request, config: BaselineConfig) -> np.ndarray:
    """``[R, I]``, or ``[1, I]`` if all rows agree: the decayed counts as of each request."""
    counts, items = request.counts, np.arange(request.shape[1])[None]
    half_life = config.counting.half_lives[-1:]
    which = np.abs(1 / counts.logged.half_lives - 1 / half_life).argmin()
    moments, row = np.unique(
        counts.latest(np.minimum(request.now, request.until)), return_inverse=True
    )
    found = np.empty((len(moments), items.size), np.float32)
    # To go on from one moment to the next costs far less than to look up every item again.
    stepwise = isinstance(counts.logged, LogTallies) and not counts.events.size
    for place, now in enumerate(moments):
        if not (place and stepwise):
            found[place] = counts.decayed(items, now[None])[0][which, 0]
            continue
        log, before = counts.log, moments[place - 1]
        event = log.by_time[log.before(before) : log.before(now)]
        # What has all but vanished stays a normal float, as subnormal ones are slow.
        found[place] = found[place - 1] * max(decay(now - before, half_life)[0], 1e-12) + 1e-24
        weight = decay(now - log.time[event], half_life)[0] * log.target[event]
        np.add.at(found[place], log.item[event], weight)
    return found if len(moments) == 1 else found[row]
