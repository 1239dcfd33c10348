"""From a caller's users and tables of events to the histories that a model reads."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import torch

from hsrec_geo import io, loader
from hsrec_geo.data import Interactions, Vocabulary, encode_events
from hsrec_geo.data.interactions import is_dated
from hsrec_geo.data.ledger import digest
from hsrec_geo.data.logs import without_erased
from hsrec_geo.data.merging import merge_dated, observe_dated, observe_undated
from hsrec_geo.errors import InputError
from hsrec_geo.io import Source, read_events
from hsrec_geo.io.cells import sample, to_ids
from hsrec_geo.io.events import listed_events
from hsrec_geo.io.sources import is_table
from hsrec_geo.loader import Histories, Query
from hsrec_geo.serving.lists import Ids, as_ids, warn_skipped
from hsrec_geo.serving.trained import Trained

logger = logging.getLogger(__name__)

History: TypeAlias = Source | Mapping[Any, Iterable[Any]] | Iterable[Any]
"""A table of events, a list of items (oldest first), or such a list for each user."""

ANONYMOUS = "(anonymous)"
"""The user of a history that names none."""


def ask(trained: Trained, users: Ids | None = None, history: History | None = None) -> Query:
    """Looks up histories.

    Args:
        trained: The model.
        users: Whom to serve. By default, those in `history`, or else everyone.
        history: Events to add, for this request only, to what is held of each user.
    """
    if users is None and history is None:
        return _everyone(trained)
    ids = None if users is None else as_ids(trained.corpus.users.spelled(as_ids(users)))
    if history is None:
        events = trained.histories.read(ids or [])
    else:
        fresh, named = _read(trained, history)
        if fresh.user is None and ids is not None and len(ids) > 1:
            raise InputError("the history has no user column, so it can be that of only one user")
        ids = (named or [ANONYMOUS]) if ids is None else ids
        held, new = trained.histories.read(ids), _encoded(trained, ids, fresh)
        dated = trained.corpus.timed and fresh.time is not None
        events = merge_dated(held, new) if dated else observe_undated(held, new, once=True)
    ids = ids or []
    histories = _histories(trained, events, trained.corpus.users.indices(ids))
    return Query(histories, np.array(ids, object))


def observe(trained: Trained, events: History, key: str | None = None) -> None:
    """Adds events to the histories that the model holds. One thread at a time may do so."""
    store, receipt = trained.histories, None if key is None else digest(str(key))
    if receipt is not None and store.has_receipt(receipt):
        return
    fresh, users = _read(trained, events)
    if fresh.user is None:
        raise InputError('the events have no user column: call it "user"')
    held = store.read(users)
    if trained.corpus.timed and fresh.time is not None:
        new = _encoded(trained, users, without_erased(fresh, trained.corpus.ledger))
        grown = observe_dated(held, new, dates_only=store.dates_only)
    else:
        grown = observe_undated(held, _encoded(trained, users, fresh), once=False)
    store.write(users, grown, receipt)


def _everyone(trained: Trained) -> Query:
    if not trained.histories.has_events:
        raise InputError("this model holds no histories: give it some with histories=")
    corpus = trained.histories.materialised()
    histories = _histories(trained, corpus.interactions, np.arange(len(corpus.users)))
    active = histories.length > 0
    return Query(histories, corpus.users.ids())[active]


def _read(trained: Trained, history: Any) -> tuple[io.EventTable, list[str]]:
    """Reads events as the training data was read, and lists the users whom they name."""
    schema, held = trained.corpus.schema, (trained.corpus.users, trained.corpus.items)
    verbatim = frozenset().union(*(ids.twins | ids.marks for ids in held))
    if isinstance(history, str) or is_table(history):
        events = read_events(history, schema, None, verbatim)
        if events.user is None:
            return events, []
        user = trained.corpus.users.spelled(events.user)
        return replace(events, user=user), user.unique().to_pylist()

    lists = history if isinstance(history, Mapping) else {ANONYMOUS: history}
    if any(map(is_table, lists.values())):
        raise InputError("give histories as a table, or as {user: [item, ...]}")
    users = trained.corpus.users.spelled([as_ids(user)[0] for user in lists]).to_pylist()
    items = [to_ids(items) for items in lists.values()]
    item = pa.concat_arrays(items) if items else to_ids([])
    user = to_ids([user for user, own in zip(users, items, strict=True) for _ in range(len(own))])
    events = listed_events(item, user if history is lists else None, schema, verbatim)
    return events, list(dict.fromkeys(users))


def _encoded(trained: Trained, users: list[str], fresh: io.EventTable) -> Interactions:
    """The events of these users, who are numbered by their place."""
    corpus = trained.corpus
    if trained.model.needs_ids and len(fresh):
        _check_known(trained, users)
    warn_skipped(fresh.item.filter(corpus.items.indices(fresh.item) < 0), "items")
    return encode_events(fresh, corpus.items, corpus.event_types, Vocabulary(users))


def _check_known(trained: Trained, users: list[str]) -> None:
    numbers = trained.corpus.users.indices(users)
    strangers = np.array(users)[(numbers < 0) | (numbers >= len(trained.cutoff))]
    cause = f"the model {trained.name} needs user ids: it reads no history"
    if len(strangers):
        raise InputError(
            f"{cause}, and was not trained on {sample(strangers)}. Train it again with their"
            " events, or use a model such as hsrec"
        )
    logger.warning("%s, so fresh events only count as seen", cause)


def _histories(trained: Trained, events: Interactions, numbers: np.ndarray) -> Histories:
    """One row for each of `numbers`, the users' numbers in the corpus."""
    row = events.user.numpy()
    ptr = torch.from_numpy(np.searchsorted(row, np.arange(len(numbers) + 1)))
    timed = np.full(len(numbers), trained.corpus.timed)
    timed[row[~is_dated(events.time.numpy())]] = False
    user = np.where(numbers < len(trained.cutoff), numbers, -1)
    columns = loader.Events(events.item, events.time, events.step, events.kind, events.target)
    histories = Histories(
        columns, torch.from_numpy(user), ptr[:-1], ptr[1:], torch.from_numpy(timed)
    )
    return histories.to(trained.model.device)
