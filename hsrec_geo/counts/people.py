"""Paths item, user, item: what came after an item, before it, and in its basket."""

from collections.abc import Callable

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
    around = event[:, None] + np.arange(-reach, reach + 1)
    other = around.clip(0, len(log) - 1)
    inside = other == around
    inside &= (log.user[other] == log.user[event, None]) & (log.time[other] <= until)
    inside &= log.item[other] != log.item[event, None]
    place, other = np.nonzero(inside)[0], other[inside]
    apart = (log.step[other] - log.step[event][place]).astype(np.float32)
    weight = 1 / np.abs(apart).clip(1)
    return place, other, np.stack([weight * (apart > 0), weight * (apart < 0), apart == 0])


def nearby(log: Log, items: np.ndarray, until: int, reach: int, occurrences: int) -> Entries:
    """The summed `pairs` of the latest `occurrences` of each item, up to `until`."""
    end = log.ends(items, until)
    row, index = spans(np.maximum(log.ptr[items], end - occurrences), end)
    place, other, value = pairs(log, log.by_item[index], until, reach)
    return Entries(row[place], log.item[other], value, (len(items), log.num_items)).summed()


def table(find: Callable[[np.ndarray], Entries], events: np.ndarray, reach: int) -> Neighbours:
    """The best `4 * reach` of what `find` gives each item, where items have so many `events`."""

    def best(items: np.ndarray) -> Grid:
        found = find(items)
        after, before, together = found.value
        merit = (after + 0.5 * before + 0.5 * together) / (events[found.item] + 10) ** 0.3
        return found.best(merit, 4 * reach)

    return Neighbours(best, len(events), 4 * reach, len(CHANNELS))
