"""Paths item, user, item: what came after an item, before it, and in its basket."""

import numpy as np

from hsrec_geo.counts.entries import Entries, Grid, spans
from hsrec_geo.counts.log import Log
from hsrec_geo.counts.neighbours import Neighbours

CHANNELS = ("after", "before", "with")
OCCURRENCES = 512
"""Only an item's latest events are read, so a popular one costs no more than this."""

REACH = 12
"""By default, so many events on either side of one count, whatever the size of a basket."""


def pairs(
    log: Log, event: np.ndarray, until: int, reach: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The place in `event`, the other event and the values ``[3, N]`` of each nearby pair."""
    nearby = event[:, None] + np.arange(-reach, reach + 1)
    other = nearby.clip(0, len(log) - 1)
    inside = other == nearby
    inside &= (log.user[other] == log.user[event, None]) & (log.time[other] <= until)
    inside &= log.item[other] != log.item[event, None]
    place, other = np.nonzero(inside)[0], other[inside]
    apart = (log.step[other] - log.step[event][place]).astype(np.float32)
    weight = 1 / np.abs(apart).clip(1)
    return place, other, np.stack([weight * (apart > 0), weight * (apart < 0), apart == 0])


def people(log: Log, until: int, reach: int) -> Neighbours:
    """The best `4 * reach` neighbours that the events up to `until` give each item."""

    def find(items: np.ndarray) -> Grid:
        end = log.ends(items, until)
        row, index = spans(np.maximum(log.ptr[items], end - OCCURRENCES), end)
        place, other, value = pairs(log, log.by_item[index], until, reach)
        found = Entries(row[place], log.item[other], value, (len(items), log.num_items)).summed()
        after, before, together = found.value
        merit = (after + 0.5 * before + 0.5 * together) / (counts[found.item] + 10) ** 0.3
        return found.best(merit, 4 * reach)

    counts = log.ends(np.arange(log.num_items), until) - log.ptr[:-1]
    return Neighbours(find, log.num_items, 4 * reach, len(CHANNELS))
