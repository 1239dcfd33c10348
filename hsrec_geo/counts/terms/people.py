"""The term `people`: what others chose after, before and together with the user's recent items."""

from functools import cached_property
from itertools import groupby

import numpy as np

from hsrec_geo.counts.entries import Grid
from hsrec_geo.counts.people import OCCURRENCES
from hsrec_geo.counts.terms.paths import Paths, PathTerm


class PeopleTerm(PathTerm):
    """Sums three kinds of count over the latest events, under three weightings of those events.

    Unless it completes a cart, it says nothing of the user's own items: that is for `repeat`.
    """

    width, repeats = 9, False

    @cached_property
    def paths(self) -> Paths:
        request, counts = self.request, self.request.counts
        (items, weight), parts = request.recent, []
        events = np.empty(items.shape, np.float32)
        # Requests come in runs that share a table.
        first = 0
        for moment, run in groupby(request.table_time.tolist()):
            rows = slice(first, first := first + len(list(run)))
            parts.append(counts.neighbours(items[rows].ravel(), moment))
            events[rows] = counts.logged.events(items[rows], moment)[0]
        end, value = parts[0] if len(parts) == 1 else _stacked(parts)
        # A popular item leads to many others, and says less about each.
        damping = np.sqrt(np.minimum(np.maximum(events, 1), OCCURRENCES))[:, None]
        shape = *items.shape, end.shape[1]
        return Paths(end.reshape(shape), value.reshape(len(value), *shape), weight / damping)


def _stacked(parts: list[Grid]) -> Grid:
    width = max(part.item.shape[1] for part in parts)
    columns = zip(*(part.widened(width) for part in parts), strict=True)
    return Grid(*(np.concatenate(own, axis=-2) for own in columns))
