"""Events on their way into a journal, and from there into a model's histories, each once."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from time import time_ns

import numpy as np
import pyarrow as pa

from hsrec_geo.data import Records
from hsrec_geo.data.ledger import digest
from hsrec_geo.data.merging import DAY, TICKS
from hsrec_geo.errors import InputError, unknown
from hsrec_geo.io import DropReport, EventTable
from hsrec_geo.io.cells import sample, to_ids
from hsrec_geo.io.dates import NO_TIME
from hsrec_geo.io.ids import find_marks, true_marks
from hsrec_geo.io.sources import read_table
from hsrec_geo.io.times import read_times
from hsrec_geo.serving.lists import item_numbers
from hsrec_geo.serving.requests import ask, observe
from hsrec_geo.serving.served import Served
from hsrec_geo.store.contents import Revision
from hsrec_geo.store.folder import revision_of
from hsrec_geo.store.journal import Call, Entry, Event, Journal, Unread, has_journal

logger = logging.getLogger(__name__)


def record(trained: Served, journal: Journal, calls: Sequence[Call]) -> None:
    """Writes all of these to a journal, or none, and observes what is unread of it."""
    holds = trained.histories.has_receipt
    keyed = ((events, None if key is None else digest(key)) for events, key in calls)
    if new := [(events, key) for events, key in keyed if key is None or not holds(key)]:
        journal.append(_entries(trained, new))
    _replay(trained, journal.unread(holds), adopted=False)


def catch_up(trained: Served, folder: Path, revision: Revision | None) -> bool:
    """Observes what is unread of a folder's journal.

    Args:
        trained: The model.
        folder: Any folder.
        revision: The one that the model was read from or saved as, if it was.

    Returns:
        False, with nothing done, if a later save may have erased a part of that.
    """
    if not has_journal(folder):
        return True
    with closing(Journal(folder)) as journal:
        unread = journal.unread(trained.histories.has_receipt)
    if revision and revision != revision_of(folder):
        return False
    _replay(trained, unread, adopted=not revision)
    return True


def erase_saved(trained: Served, folder: Path) -> None:
    """Erases from a folder's journal what a model holds, once that is saved there."""
    if has_journal(folder):
        with closing(Journal(folder)) as journal:
            journal.erase(trained.histories.has_receipt)


def _entries(trained: Served, calls: list[tuple[Sequence[Event], int | None]]) -> list[Entry]:
    """Reads the ids and times of calls, and refuses whatever `observe` would skip."""
    corpus = trained.corpus
    users, items, _, types = map(list, zip(*(x for own, _ in calls for x in own), strict=True))
    item_numbers(corpus, items)
    ids = to_ids(users)
    # Which words stand for nobody depends on the ids beside them, so each is judged alone.
    marks = (x for mark in find_marks(ids) for x in true_marks(to_ids([mark]), corpus.users.marks))
    if nobody := [*set(corpus.schema.guest_ids or ()).intersection(users), *marks]:
        raise InputError(f"{sample(nobody)} stands for no one user: give each guest an id")
    for kind in set(types) - {None, *corpus.event_types.ids()}:
        if not corpus.schema.type_column:
            raise InputError("this model's events have no types, so leave out type")
        raise unknown("event type", kind, corpus.event_types.ids().tolist())
    if trained.histories.traits.needs_ids:
        ask(trained, history={user: [item] for user, item in zip(users, items, strict=True)})
    spelled, entries = iter(corpus.users.spelled(ids).to_pylist()), []
    for events, receipt in calls:
        timed = zip(events, _nanoseconds(trained, [event.time for event in events]), strict=True)
        read = [event._replace(user=next(spelled), time=time) for event, time in timed]
        entries.append(Entry(read, receipt, trained.histories.newest_logged))
    return entries


def _replay(trained: Served, unread: Unread, *, adopted: bool) -> None:
    """Observes the end of a journal, as one call of `observe` for each entry would."""
    store, entries, receipts = trained.histories, [], dict[int, None]()
    for entry in unread.entries:
        if entry.receipt is not None:
            if entry.receipt in receipts or store.has_receipt(entry.receipt):
                continue
            receipts[entry.receipt] = None
        entries.append(entry)
    if entries and not unread.known:
        entries = list(_not_logged(trained, entries, adopted))
    for events in _rounds(entries, singly=trained.histories.traits.needs_ids):
        try:
            observe(trained, _table(trained.corpus, events))
        except InputError as error:
            logger.warning("Skipped events of the journal: %s", error)
    if unread.token is not None:
        store.add_receipts([*receipts, unread.token])


def _nanoseconds(trained: Served, times: list[str | int | None]) -> Sequence[int | None]:
    """Reads times as the log's are. A model whose events have none ignores them."""
    if not trained.corpus.timed or set(times) == {None}:
        return [None] * len(times)
    cells = pa.table({"time": [str(time) for time in times]})
    table = read_table(cells, "the events", frozenset(), None, DropReport())
    read, _ = read_times(table, "time", trained.corpus.schema)
    if (lacking := read == NO_TIME).any():
        table.refuse("time", lacking, "is no time. Give every event a time, or none")
    # Such a time would become that of every request, and so put an end to all trends.
    if (late := read > max(time_ns(), trained.histories.newest_logged) + DAY).any():
        table.refuse("time", late, "lies in the future")
    return read.tolist()


def _not_logged(trained: Served, entries: list[Entry], adopted: bool) -> Iterator[Entry]:
    """Leaves out what a model that was trained anew has from its own log, or has forgotten.

    As in `update`, a logged event that is new to the server stands for the earliest event of its
    user and item that came with that time, or with none. Only a model that is `adopted`, coming
    from elsewhere, can have forgotten a user without having read the journal.
    """
    corpus = trained.corpus
    held = corpus.events.columns()
    new = (held["time"] > min(entry.since for entry in entries)) & (held.get("origin", 0) == 0)
    pairs = zip(
        corpus.users.ids(held["user"][new]), corpus.items.ids(held["item"][new]), strict=True
    )
    logged = defaultdict(list)
    for pair, time in zip(pairs, held["time"][new].tolist(), strict=True):
        logged[pair].append(time)

    def is_left(event: Event, since: int) -> bool:
        if adopted and corpus.ledger.start_of(event.user) and event.user not in corpus.users:
            return False
        times = logged.get((event.user, event.item), [])
        same = [t for t in times if t > since and (event.time is None or _near(t, event.time))]
        if same:
            times.remove(same[0])
        return not same

    for entry in entries:
        if events := [event for event in entry.events if is_left(event, entry.since)]:
            yield entry._replace(events=events)


def _near(logged: int, observed: str | int) -> bool:
    """Whether a logged time is an observed one, to the log's precision."""
    return any(int(observed) // tick * tick == logged for tick in TICKS)


def _rounds(entries: Iterable[Entry], *, singly: bool) -> list[list[Event]]:
    """Joins entries into as few calls as keep each user's in order, and apart."""
    rounds: dict[tuple[int, bool], list[Event]] = defaultdict(list)
    turn = Counter[str]()
    for place, (events, *_) in enumerate(entries):
        number = place if singly else max(turn[event.user] for event in events)
        for event in events:
            turn[event.user] = number + 1
        rounds[number, events[0].time is None].extend(events)
    return [rounds[key] for key in sorted(rounds)]


def _table(corpus: Records, events: list[Event]) -> EventTable:
    users, items, times, types = zip(*events, strict=True)
    targets = corpus.schema.target
    kinds = [kind or targets[0] for kind in types] if targets and any(types) else None
    return EventTable(
        to_ids(items),
        np.isin(kinds, targets) if kinds else np.ones(len(events), bool),
        corpus.schema,
        DropReport(),
        user=to_ids(users),
        time=None if times[0] is None else np.array(times),
        kind=to_ids(kinds) if kinds else None,
    )
