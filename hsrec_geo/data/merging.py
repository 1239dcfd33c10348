"""Adds events to those that are held, each exactly once.

The functions take and return `EventArrays` whose users are numbered alike.
"""

from collections.abc import Callable

import numpy as np

from hsrec_geo.data.events import NO_DATE, OBSERVED, UNDATED, EventArrays, groups

DAY = 86_400 * 10**9
TICKS = (DAY, 60 * 10**9, 10**9, 10**6, 10**3, 1)
_MOST_USERS, _FEWEST_ROWS = 0.8, 3
"""A table overlaps the held events if it does so for this share of its users, in so many rows."""

Columns = dict[str, np.ndarray]


def merge_dated(held: EventArrays, log: EventArrays) -> EventArrays:
    """Adds a log with real times. Its rows replace the observed events that they stand for."""
    old, new = _columns(held, log)
    logged = old["origin"] == 0
    new = _rows(new, ~_pair_up(old, new, _exactly, logged)[1])
    if logged.all():
        return _joined(old, new)

    # The log may be coarser than the clock that an event was observed by.
    tick = next(tick for tick in TICKS if not (log.time % tick).any())
    coarse = old | {"time": old["time"] // tick * tick}
    timed, used = _pair_up(coarse, new, _exactly, old["origin"] == OBSERVED)

    undated = old["origin"] & UNDATED > 0
    since = np.full(max(old["user"].max(), new["user"].max(initial=0)) + 1, np.iinfo(np.int64).max)
    np.minimum.at(since, old["user"][undated], coarse["time"][undated] // 10**9 * 10**9)
    untimed, _ = _pair_up(old, new, _loosely, undated, ~used & (new["time"] >= since[new["user"]]))
    return _replacing(old, timed | untimed, new)


def merge_undated(held: EventArrays, log: EventArrays, *, timed: bool) -> EventArrays:
    """Adds a log whose rows are only in order, after all that is held.

    `timed` says whether the held events have real times.
    """
    old, new = _columns(held, log)
    new = _rows(new, ~restated(held, log))
    new["time"] = old["time"].max(initial=0) + 1 + np.unique(new["time"], return_inverse=True)[1]
    new["origin"] |= UNDATED if timed else 0
    return _replacing(old, _pair_up(old, new, _loosely, old["origin"] & OBSERVED > 0)[0], new)


def restated(held: EventArrays, log: EventArrays) -> np.ndarray:
    """Marks the rows of a log without times that are held already.

    They are a user's whole history or, if that holds for most users, the end of it.
    """
    old, new = _columns(held, log)
    old = _rows(old, old["origin"] & OBSERVED == 0)
    size = max(old["user"].max(initial=0), new["user"].max(initial=0)) + 1
    length = np.bincount(old["user"], minlength=size)
    whole, overlap = _whole_history(old, new), _overlap(old, new)
    known = np.unique(new["user"][length[new["user"]] > 0])
    agree = len(np.unique(new["user"][whole | overlap])) >= _MOST_USERS * len(known)
    if agree and (whole | overlap).sum() >= _FEWEST_ROWS:
        return np.where(np.isin(new["user"], new["user"][whole]), whole, overlap)
    return whole & (length[new["user"]] > 1)


def observe_dated(held: EventArrays, fresh: EventArrays, *, dates_only: bool) -> EventArrays:
    """Adds events as they happen. One with the time of a held event is that event.

    A date cannot tell two events of a day apart. So where there are only dates, events from a
    user's latest day on are all new, unless they come with earlier ones.
    """
    old, new = _columns(held, fresh)
    again = _pair_up(old, new, _exactly)[1]
    if dates_only and again.any():
        end = np.searchsorted(old["user"], new["user"], side="right") - 1
        earlier = again & (new["time"] < old["time"][end] // DAY * DAY)
        again &= np.isin(new["user"], new["user"][earlier])
    new["origin"] |= OBSERVED
    return _joined(old, _rows(new, ~again))


def observe_undated(held: EventArrays, fresh: EventArrays, *, once: bool) -> EventArrays:
    """Adds events that follow straight on each user's last one, less a restated whole history.

    Args:
        held: The events so far.
        fresh: More events, in order.
        once: Whether they serve one request only. If not, a history of one event, or of none
            but observed ones, is not taken to be restated: the user has chosen the same again.
    """
    old, new = _columns(held, fresh)
    again = _whole_history(old, new)
    if not once:
        again &= np.isin(new["user"], old["user"][old["origin"] & OBSERVED == 0])
        again &= np.isin(new["user"], old["user"][1:][np.diff(old["user"]) == 0])
    new["origin"] |= OBSERVED | UNDATED
    return _followed(_joined(old), _rows(new, ~again))


def with_baskets(held: EventArrays, baskets: EventArrays, time: np.ndarray) -> EventArrays:
    """Adds each user's events of `baskets` as one basket, at that user's `time`."""
    old, new = _columns(held, baskets)
    return _joined(old, new | {"time": time[new["user"]]})


def _columns(held: EventArrays, fresh: EventArrays) -> tuple[Columns, Columns]:
    """Both sets of events with the same columns. The second's `origin` is a new array."""
    old, new = held.columns(), fresh.columns()
    rated = "rating" in old.keys() | new.keys()
    for columns in (old, new):
        size = len(columns["item"])
        columns.setdefault("origin", np.zeros(size, np.int8))
        if rated:
            columns.setdefault("rating", np.full(size, np.nan, np.float32))
    return old, new


def _rows(columns: Columns, keep: np.ndarray) -> Columns:
    return {name: column[keep] for name, column in columns.items()}


def _joined(*parts: Columns) -> EventArrays:
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    if not columns["origin"].any():
        del columns["origin"]
    return EventArrays.sort(**columns)


def _followed(events: EventArrays, later: Columns) -> EventArrays:
    """Adds events a nanosecond apart, after the last one of their user."""
    old, _ = _columns(events, EventArrays.sort(**later))
    user, step = later["user"], groups(later["user"], later["time"])
    last = np.searchsorted(old["user"], user, side="right") - 1
    known = np.append(old["user"], -1)[last] == user
    latest = np.where(known, np.append(old["time"], 0)[last], NO_DATE)
    return _joined(old, later | {"time": latest + 1 + step - step[np.searchsorted(user, user)]})


def _replacing(old: Columns, gone: np.ndarray, new: Columns) -> EventArrays:
    """Swaps some held events for logged ones. Undated events that followed those still do."""
    place = np.arange(len(gone))
    last_gone = np.full(old["user"].max(initial=0) + 1, -1)
    np.maximum.at(last_gone, old["user"][gone], place[gone])
    after = last_gone[old["user"]]
    moved = (old["origin"] == OBSERVED | UNDATED) & (after >= 0) & (place > after)
    return _followed(_joined(_rows(old, ~gone & ~moved), new), _rows(old, moved))


def _exactly(events: Columns) -> list[np.ndarray]:
    return [events[name] for name in ("user", "item", "kind", "time")]


def _untimed(events: Columns) -> list[np.ndarray]:
    return _exactly(events)[:-1]


def _loosely(events: Columns) -> list[np.ndarray]:
    """An event without a type was given the first target type, and may have been of any."""
    return [events["user"], events["item"], np.where(events["target"], -1, events["kind"])]


def _pair_up(
    old: Columns,
    new: Columns,
    keys: Callable[[Columns], list[np.ndarray]],
    among_old: np.ndarray | bool = True,
    among_new: np.ndarray | bool = True,
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs rows with equal keys, one to one and in order, and marks those of each side."""
    sides = (
        np.isin(old["user"], new["user"]) & among_old,
        np.ones(len(new["user"]), bool) & among_new,
    )
    both = zip(keys(old), keys(new), strict=True)
    group = groups(*(np.concatenate([one[sides[0]], other[sides[1]]]) for one, other in both))
    halves = np.split(group, [sides[0].sum()])
    for side, own, other in zip(sides, halves, reversed(halves), strict=True):
        side[side.copy()] = _occurrence(own) < np.bincount(other, minlength=len(group))[own]
    return sides


def _occurrence(group: np.ndarray) -> np.ndarray:
    """Counts, for each row, the earlier rows of its group."""
    order = group.argsort(kind="stable")
    count = np.empty_like(order)
    count[order] = np.arange(len(order)) - np.searchsorted(group[order], group[order])
    return count


def _whole_history(old: Columns, new: Columns) -> np.ndarray:
    """Marks the rows that restate a user's events, if they restate all, in any order."""
    found, again = _pair_up(old, new, _untimed)
    return again & ~np.isin(new["user"], old["user"][~found])


def _overlap(old: Columns, new: Columns) -> np.ndarray:
    """Marks the longest run of each user's first rows that their held events end with."""
    user, rows = new["user"], np.arange(len(new["user"]))
    first = np.searchsorted(user, user)
    end = np.searchsorted(old["user"], user, side="right")
    start = end - (rows + 1 - first)
    fits = start >= np.searchsorted(old["user"], user)
    start = start.clip(0)

    # Polynomial hashes, modulo 2**64, compare all runs at once.
    power = np.full(max(len(user), len(old["user"])) + 1, 0x9E3779B97F4A7C15, np.uint64).cumprod()

    def sums(events: Columns) -> np.ndarray:
        value = (events["item"] * 2**16 + events["kind"] + 1).astype(np.uint64)
        return np.append(np.uint64(0), (value * power[: len(value)]).cumsum())

    held, given = sums(old), sums(new)
    same = (held[end] - held[start]) * power[first] == (given[rows + 1] - given[first]) * power[
        start
    ]
    last = np.full(user.max(initial=0) + 1, -1)
    np.maximum.at(last, user[fits & same], rows[fits & same])
    return rows <= last[user]
