"""Counts in which an event weighs half as much after each half-life."""

import math

import numpy as np

SPANS = (2**8, 2**11, 2**14)
LEADERS = 24

_BOUNDS = np.array([-1, 2**31 - 1], np.int32)


def decay(age: np.ndarray, half_lives: np.ndarray) -> np.ndarray:
    """``[H, *]``, what is left of an event at each `age`."""
    rate = (-math.log(2) / half_lives).astype(np.float32)
    exponent = np.multiply.outer(rate, np.maximum(age, 0).astype(np.float32))
    return np.exp(np.maximum(exponent, -60, out=exponent), out=exponent)


def running_counts(
    time: np.ndarray, counted: np.ndarray, group: np.ndarray, half_lives: np.ndarray
) -> np.ndarray:
    """``[H, E + 1]``, its group's count just after each event, and last a zero.

    The events are sorted by `group` and `time`, and only those that are `counted` add to it.
    """
    counts = np.zeros((len(half_lives), len(time) + 1), np.float32)
    opens, gap = np.diff(group, prepend=-1) != 0, np.diff(time, prepend=0).clip(0)
    for own, half_life in zip(counts, half_lives, strict=True):
        # In logarithms, as the weights span more than a float can. After a drop of 60, nothing of
        # what came before is left, which also parts the groups.
        clock = np.where(opens, 60, np.minimum(gap * (math.log(2) / half_life), 60)).cumsum()
        own[:-1] = np.exp(np.logaddexp.accumulate(np.where(counted, clock, -np.inf)) - clock)
    return counts


def leaders(latest: np.ndarray) -> np.ndarray:
    """The commonest items in each of the `SPANS` at the end of some, padded with -1."""
    best, latest = np.full((len(SPANS), LEADERS), -1), latest[-SPANS[-1] :].astype(np.int32)
    for own, span in zip(best, SPANS, strict=True):
        items = np.sort(np.concatenate([latest[-span:], _BOUNDS]))
        ends = (items[1:] != items[:-1]).nonzero()[0]
        # One number orders by the count, and then by the item.
        keys = np.sort((ends[:-1] - ends[1:]) << 32 | items[ends[1:]])[:LEADERS]
        own[: len(keys)] = keys & 0xFFFFFFFF
    return best.ravel()


def best_half_life(item: np.ndarray, time: np.ndarray, choices: np.ndarray) -> float:
    """The one whose counts best foretell the last tenth of some events, in the order of time.

    Each is foretold from a while before it, as a model is not told of every event at once.
    """
    late = np.unique(np.linspace(len(item) * 0.9, len(item) - 1, 4096).astype(np.int64))
    lag = (late * 0.6180339887 % 1 * 0.02 * len(item)).astype(np.int64)
    seen = np.searchsorted(time, time[late - lag])
    late, seen = late[seen > 0], seen[seen > 0]
    keys = np.sort(item << 32 | np.arange(len(item)))
    order, every = keys & 0xFFFFFFFF, np.ones(len(item), bool)
    last = np.searchsorted(keys, item[late] << 32 | seen) - 1
    last[item[order[last]] != item[late]] = -1
    own = running_counts(time[order], every, item[order], choices)[:, last]
    own *= decay(time[seen - 1] - time[order[last]], choices)
    total = running_counts(time, every, np.zeros_like(item), choices)[:, seen - 1]
    return float(choices[np.log(own / total + 0.1 / (item.max() + 1)).sum(1).argmax()])
