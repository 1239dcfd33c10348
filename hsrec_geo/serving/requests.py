"""From a caller's users and tables of events to the histories that a model reads."""

import logging
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from hsrec_geo import io
from hsrec_geo.counts.query import ArrayQuery, EventColumns
from hsrec_geo.data import EventArrays, Records, Vocabulary, encode_events
from hsrec_geo.data.events import NO_DATE, UNDATED, is_dated
from hsrec_geo.data.ledger import digest, without_erased
from hsrec_geo.data.merging import merge_dated, observe_dated, observe_undated, with_baskets
from hsrec_geo.errors import InputError
from hsrec_geo.io import Source, read_events
from hsrec_geo.io.cells import sample, to_ids
from hsrec_geo.io.dates import NO_TIME
from hsrec_geo.io.events import listed_events
from hsrec_geo.io.sources import is_table, read_table
from hsrec_geo.io.times import read_times
from hsrec_geo.serving.histories import FRESH
from hsrec_geo.serving.lists import Ids, as_ids, warn_skipped
from hsrec_geo.serving.served import Served

logger = logging.getLogger(__name__)

History: TypeAlias = Source | Mapping[Any, Iterable[Any]] | Iterable[Any]
"""A table of events, a list of items (oldest first), or such a list for each user."""

ANONYMOUS = "(anonymous)"
"""The user of a history that names none."""

_ISO = re.compile(r"\d{4}-\d\d-\d\d")


def ask(
    served: Served,
    users: Ids | None = None,
    history: History | None = None,
    at: Any = None,
    cart: History | None = None,
) -> ArrayQuery:
    """Looks up histories.

    Args:
        served: The model.
        users: Whom to serve. By default, those in `history` or `cart`, or else everyone.
        history: Events to add, for this request only, to what is held of each user.
        at: The time of the request. By default, that of the newest event.
        cart: The items of each user's open basket.
    """
    corpus, store = served.corpus, served.histories
    time = None if at is None else read_time(at, corpus)
    if users is None and history is None and cart is None:
        if not store.has_events:
            raise InputError("this model holds no histories: give it some with histories=")
        return everyone(served, time)

    ids = None if users is None else as_ids(users)
    if ids and not corpus.users.holds(ids):
        ids = as_ids(corpus.users.spelled(ids))
    given = [None if part is None else _read(served, part) for part in (history, cart)]
    if ids is None:
        named = (user for part in given if part for user in part[1])
        ids = list(dict.fromkeys(user for user in named if user != ANONYMOUS)) or [ANONYMOUS]
    if len(ids) > 1 and any(part and part[0].user is None for part in given):
        raise InputError("a history or cart without a user column can be that of only one user")
    events = store.read(ids)
    if given[0]:
        new, dated = (
            _encoded(served, ids, given[0][0]),
            corpus.timed and given[0][0].time is not None,
        )
        events = merge_dated(events, new) if dated else observe_undated(events, new, once=True)
    basket = given[1] and _encoded(served, ids, given[1][0])
    return _query(served, np.array(ids, object), corpus.users.indices(ids), events, time, basket)


def everyone(served: Served, time: int | None = None) -> ArrayQuery:
    """A request for each user with a history."""
    corpus = served.histories.materialised()
    query = _query(served, corpus.users.ids(), np.arange(len(corpus.users)), corpus.events, time)
    return query[~query.cold]


def read_time(at: Any, corpus: Records) -> int:
    """A time in nanoseconds, read as the log's times are."""
    if not corpus.timed:
        raise InputError("this model's events have no times, so leave out at=")
    try:
        if (isinstance(at, str) and _ISO.match(at)) or isinstance(at, date | np.datetime64):
            return pd.Timestamp(at).as_unit("ns").value
    except ValueError as error:
        raise InputError(f'at= "{at}" is no time: {error}') from None
    table = read_table(
        pa.table({"at": [str(at)]}), "the request", frozenset(), None, io.DropReport()
    )
    (time,), _ = read_times(table, "at", corpus.schema)
    if time == NO_TIME:
        raise InputError(f'at= "{at}" is no time: write it as 2024-02-01 09:30')
    return int(time)


def observe(served: Served, events: History | io.EventTable, key: str | None = None) -> None:
    """Adds events to the histories that the model holds. One thread at a time may do so."""
    store, receipt = served.histories, None if key is None else digest(str(key))
    if receipt is not None and store.has_receipt(receipt):
        return
    fresh, users = _read(served, events)
    if fresh.user is None:
        raise InputError('the events have no user column: call it "user"')
    held = store.read(users)
    if served.corpus.timed and fresh.time is not None:
        new = _fresh(_encoded(served, users, without_erased(fresh, served.corpus.ledger)))
        grown = observe_dated(held, new, dates_only=store.dates_only)
    else:
        grown = observe_undated(held, _fresh(_encoded(served, users, fresh)), once=False)
    store.write(users, grown, receipt)


def _read(served: Served, history: Any) -> tuple[io.EventTable, list[str]]:
    """Reads events as the training data was read, and lists the users whom they name."""
    if isinstance(history, io.EventTable) and history.user is not None:
        user = served.corpus.users.spelled(history.user)
        return replace(history, user=user), user.unique().to_pylist()
    schema, held = served.corpus.schema, (served.corpus.users, served.corpus.items)
    verbatim = frozenset().union(*(ids.twins | ids.marks for ids in held))
    if isinstance(history, str) or is_table(history):
        events = read_events(history, schema, None, verbatim)
        if events.user is None:
            return events, []
        user = served.corpus.users.spelled(events.user)
        return replace(events, user=user), user.unique().to_pylist()

    lists = history if isinstance(history, Mapping) else {ANONYMOUS: history}
    if any(map(is_table, lists.values())):
        raise InputError("give histories as a table, or as {user: [item, ...]}")
    users = served.corpus.users.spelled([as_ids(user)[0] for user in lists]).to_pylist()
    items = [to_ids(items) for items in lists.values()]
    item = pa.concat_arrays(items) if items else to_ids([])
    user = to_ids([user for user, own in zip(users, items, strict=True) for _ in range(len(own))])
    events = listed_events(item, user if history is lists else None, schema, verbatim)
    return events, list(dict.fromkeys(users))


def _encoded(served: Served, users: list[str], fresh: io.EventTable) -> EventArrays:
    """The events of these users, who are numbered by their place."""
    corpus = served.corpus
    if served.histories.traits.needs_ids and len(fresh):
        _check_known(served, users)
    warn_skipped(fresh.item.filter(corpus.items.indices(fresh.item) < 0), "items")
    return encode_events(fresh, corpus.items, corpus.event_types, Vocabulary(users))


def _fresh(events: EventArrays) -> EventArrays:
    return replace(events, origin=np.full(len(events), FRESH, np.int8))


def _check_known(served: Served, users: list[str]) -> None:
    numbers = served.corpus.users.indices(users)
    strangers = np.array(users)[(numbers < 0) | (numbers >= len(served.histories.learned.time))]
    cause = f"the model {served.name} needs user ids: it reads no history"
    if len(strangers):
        raise InputError(
            f"{cause}, and was not trained on {sample(strangers)}. Train it again with their"
            " events, or use a model such as hsrec"
        )
    logger.warning("%s, so fresh events only count as seen", cause)


def _query(
    served: Served,
    ids: np.ndarray,
    numbers: np.ndarray,
    events: EventArrays,
    at: int | None,
    cart: EventArrays | None = None,
) -> ArrayQuery:
    """One row for each of `numbers`, the users' numbers in the corpus."""
    store, timed, rows = served.histories, served.corpus.timed, np.arange(len(numbers) + 1)
    traits = store.traits
    undated = events.origin is not None and (events.origin & UNDATED).any()
    if at is not None:  # An event without a time lies nanoseconds after the one before it.
        slack = 0 if events.origin is None else (events.origin & UNDATED > 0) * 10**6
        events = events.select(events.time - slack <= at)
    row, time = events.user, events.time
    ptr = row.searchsorted(rows)
    real = np.full(len(numbers), timed)
    real[row[~is_dated(time)]] = False
    last = np.full(len(numbers), NO_DATE)
    np.maximum.at(last, row, time)
    now = np.maximum(last, store.newest if at is None else at)

    if timed and traits.clock and undated and events.origin is not None:
        # What came without a time, after all else, has only just happened.
        dated = np.append(0, (events.origin & UNDATED == 0).cumsum())
        recent = (dated[ptr[1:]][row] == dated[:-1]) & real[row]
        events = replace(events, time=np.where(recent, now[row], time))
    size = None
    if cart is not None:
        size = np.bincount(cart.user, minlength=len(numbers))
        events = with_baskets(events, cart, (now if timed else last) + 1)
        ptr = events.user.searchsorted(rows)
    return ArrayQuery(
        EventColumns(events.item, events.time, events.step, events.kind, events.target),
        np.where(numbers < len(store.learned.time), numbers, -1),
        ptr[:-1],
        ptr[1:],
        real,
        ids,
        now if timed and (at is not None or traits.clock) else None,
        size,
        counts=store.counts if traits.reads_counts or traits.counting.half_life else None,
        rating=events.rating,
    )
