"""The term `people`: what others chose after, before and together with the user's recent items."""

from functools import cached_property

import numpy as np

from hsrec_geo.counts.people import OCCURRENCES
from hsrec_geo.counts.terms.base import Paths, PathTerm


class PeopleTerm(PathTerm):
    """Sums three kinds of count over the latest events, under three weightings of those events.

    Unless it completes a cart, it says nothing of the user's own items: that is for `repeat`.
    """

    width, offers, repeats = 9, 64, False

    @cached_property
    def paths(self) -> Paths:
        request, counts, parts = self.request, self.request.counts, []
        event, weight = request.recent
        source, until = request.item[event], request.table_time[request.row[event]]
        events = np.empty(len(event), np.float32)
        for moment in sorted(set(request.table_time.tolist())):
            own = (until == moment).nonzero()[0]
            place, item, count = counts.neighbours(source[own], moment)
            events[own] = counts.logged.events(source[own], moment)[0]
            parts.append((own.take(place), item, count))
        start, item, count = parts[0]
        if len(parts) > 1:
            start, item, count = (np.hstack(part) for part in zip(*parts, strict=True))
            order = start.argsort(kind="stable")
            start, item, count = start[order], item[order], count[:, order]
        # A popular item leads to many others, and says less about each.
        damping = np.sqrt(np.minimum(np.maximum(events, 1), OCCURRENCES))
        return Paths(start, item, count, weight / damping)
