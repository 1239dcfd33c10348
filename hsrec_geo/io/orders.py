"""Tells orders from ids that only fill their column, and finds those that were cancelled."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo.io.cells import YES, by_value, codes, flags, matches, sample
from hsrec_geo.io.names import EVENTS, plain, qualified, ranked
from hsrec_geo.io.probe import ENOUGH, Probe
from hsrec_geo.io.report import DropReport
from hsrec_geo.io.table import RawTable
from hsrec_geo.io.times import DAY

_SAMPLE_ROWS = 50_000
_MANY_USERS, _MOST_PLACEHOLDERS = 3, 5
_CANCELLED = r"^(wc-|order.|payment.)?(cancell?ed|refunded|void(ed)?|failed|declined|returned)$"
_IN_FORCE = r"complete|paid|deliver|ship|pending|process|fulfil|success|confirm"
_CANCEL_NAME = re.compile(r"(is)?(order)?(cancel(l?ed|lation)?|refunded|voided)(at|on|date)?")
_IS_SET = rf"{YES}|\b(199|20\d)\d\b|^1\d{{9}}"


def choose_order(probe: Probe) -> str | None:
    """Returns the column of order ids, by its name or because it has one id for each checkout."""
    chosen, free = probe.roles, probe.free
    # An order's number may also be what puts the orders in sequence.
    counting = [name for name in [chosen.get("sequence", "order")] if plain(name) != "order"]
    named = ranked(free + counting, EVENTS["order"]) + qualified(free, EVENTS["order"])
    if named := [column for column in named if not probe.is_empty(column)]:
        return max(named, key=lambda column: 2 * probe.filled(column) > probe.filled(*named))
    if not {"user", "time"} <= chosen.keys() or chosen.keys() & {"session", "sequence"}:
        return None
    user, time = chosen["user"], chosen["time"]
    for column in free:
        if probe.filled(column) < 1 or probe.share(column, r"^[^\s:]*\d[^\s:]*$") < 1:
            continue
        fixed = min(probe.agreement(key, column, least=5) for key in (time, user)) == 1
        if probe.share(column, r"^#\d+$") == 1 or (
            fixed and probe.agreement(column, user, time, least=5) > 0.9
        ):
            return column
    return None


def true_orders(
    order: pa.Array,
    user: pa.Array | None,
    kind: pa.Array | None,
    time: np.ndarray | None,
    report: DropReport,
) -> pa.DictionaryArray:
    """Empties the ids that unrelated users share, or whose lines lie a day or more apart."""
    encoded = order.dictionary_encode()
    if len(encoded.dictionary) == len(order) - order.null_count:
        return encoded
    number = codes(encoded)
    # An id whose lines all have one time moves no event.
    false = number >= 0 if time is None else _lasts(number, time, 1)
    if not false.any():
        return encoded
    false &= _placeholders(encoded, user)
    if time is not None:
        false |= _too_long(number, time, [key for key in (user, kind) if key is not None])
    if false.any():
        report.note(
            f"Events whose order id is no order ({false.sum():,}), as unrelated users share it or"
            f" it lasts a day or more: {sample(order.filter(false))}"
        )
    return outside_orders(encoded, false)


def outside_orders(order: pa.DictionaryArray, mask: np.ndarray) -> pa.DictionaryArray:
    """Empties the order ids under a mask."""
    if not mask.any():
        return order
    return pa.DictionaryArray.from_arrays(pc.if_else(mask, None, order.indices), order.dictionary)


def _placeholders(order: pa.DictionaryArray, user: pa.Array | None) -> np.ndarray:
    """Marks the rows of the few ids that many users share."""
    number = codes(order)
    rows = np.flatnonzero(number >= 0)
    rows = rows[:: len(rows) // _SAMPLE_ROWS + 1]
    who = np.zeros(len(rows), np.int64) if user is None else codes(user.take(rows))
    pairs = np.unique(number[rows].astype(np.int64) << 32 | (who + 1))
    ids, users = np.unique(pairs >> 32, return_counts=True)
    shared = ids[users >= _MANY_USERS]
    few = len(shared) <= _MOST_PLACEHOLDERS and len(shared) < max(len(ids) / 2, 2)
    # Where each user's orders are counted from one, all users share the low numbers.
    if not few or {"1", "2"} <= set(order.dictionary.take(ids[users > 1]).to_pylist()):
        shared = shared[:0]
    sizes = np.bincount(number[rows])
    top, spelled = sizes.argmax(), order.dictionary[sizes.argmax()].as_py()
    # Guests cannot be told apart, so an id that only they share shows by its size.
    lead = sizes[top] / np.delete(sizes, top).max(initial=1)
    if (lead > 3 and re.fullmatch(r"0+|-1", spelled)) or (lead > 10 and len(ids) > ENOUGH):
        shared = np.append(shared, top)
    return np.isin(number, shared)


def _too_long(number: np.ndarray, time: np.ndarray, keys: list[pa.Array]) -> np.ndarray:
    """Marks the rows whose order lasts too long, even among the rows with the same keys."""
    long = _lasts(number, time, DAY)
    if long.any() and keys:
        group = number[long].astype(np.int64)
        for key in keys:
            group = codes(pa.array(group << 32 | (codes(key.filter(long)) + 1))).astype(np.int64)
        long[long] = _lasts(group, time[long], DAY)
    return long


def _lasts(group: np.ndarray, time: np.ndarray, span: int) -> np.ndarray:
    """Marks the rows of the groups whose times lie at least so far apart."""
    # Rows outside any group, whose number is -1, fall into one more at the end.
    limits = np.iinfo(np.int64)
    first, last = np.full(group.max() + 2, limits.max - DAY), np.full(group.max() + 2, limits.min)
    np.minimum.at(first, group, np.where(time == limits.min, limits.max, time))
    np.maximum.at(last, group, time)
    return (last >= first + span)[group] & (group >= 0)


def choose_status(probe: Probe) -> str | None:
    """Returns the column that says whether an order went through."""
    # A series may be cancelled too, and so may a subscription.
    owners = ["item"] if "order" in probe.roles else ["item", "user"]
    own = [c for c in probe.named("status") if not any(probe.describes(c, role) for role in owners)]
    found = [
        column for words in (_CANCELLED, _IN_FORCE) for column in own if probe.share(column, words)
    ]
    return next(iter(found + _cancel_columns(probe.free)), None)


def read_cancelled(table: RawTable, column: str, order: pa.Array | None) -> np.ndarray:
    """Marks the rows whose status, or a column such as ``Cancelled at``, says so."""
    status, marking = table.values(column), _cancel_columns(table.columns)
    cancelled = by_value(status, lambda words: matches(words, _CANCELLED), False)
    for other in marking:
        cancelled |= matches(table.values(other), _IS_SET)
    if order is not None and status.null_count and column not in marking:
        # An export may give the status on the first line of an order only.
        first = np.maximum.accumulate(np.arange(len(table)) * flags(status.is_valid()))
        cancelled |= cancelled[first] & ((number := codes(order)) >= 0) & (number == number[first])
    return cancelled


def _cancel_columns(columns: list[str]) -> list[str]:
    return [column for column in columns if _CANCEL_NAME.fullmatch(plain(column))]
