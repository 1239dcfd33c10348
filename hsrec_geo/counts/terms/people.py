"""The term `people`: what others chose after, before and together with the user's recent items."""

from functools import cached_property

import numpy as np

from hsrec_geo.counts.people import OCCURRENCES
from hsrec_geo.counts.terms.base import PathTerm


class PeopleTerm(PathTerm):
    """Sums three kinds of count over the latest events, under three weightings of those events.

    Unless it completes a cart, it says nothing of the user's own items: that is for `repeat`.
    """

    width, offers = 9, 64

    @cached_property
    def paths(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        request, counts, parts = self.request, self.request.counts, []
        event, weight = request.recent
        until = request.table_time[request.row[event]]
        for moment in np.unique(request.table_time).tolist():
            own = np.flatnonzero(until == moment)
            source = request.item[event[own]]
            place, item, count = counts.neighbours(source, moment)
            # A popular item leads to many others, and says less about each.
            damped = weight[:, own] / np.sqrt(
                counts.logged.events(source, moment)[0].clip(1, OCCURRENCES), dtype=np.float32
            )
            value = damped[:, None].take(place, axis=2) * count
            parts.append((event[own][place], item, value.reshape(self.width, -1)))
        event, item, value = (np.concatenate(part, axis=-1) for part in zip(*parts, strict=True))
        row = request.row[event]
        order = np.flatnonzero((request.own.places(row, item) < 0) | request.cart[row])
        order = order if len(parts) == 1 else order[event[order].argsort(kind="stable")]
        return event[order], item[order], value[:, order]
