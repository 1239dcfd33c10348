"""Adds a table of events to a corpus."""

import numpy as np

from hsrec_geo.data.base import C, CorpusBase
from hsrec_geo.data.events import encode_events
from hsrec_geo.data.ledger import receipt_of, without_erased
from hsrec_geo.data.merging import merge_dated, merge_undated, restated
from hsrec_geo.errors import InputError
from hsrec_geo.io import EventTable


def add_events(corpus: C, events: EventTable) -> C:
    """Returns the corpus with those of these events that it does not hold, and has not erased."""
    if events.user is None:
        name = events.schema.user_column or "user"
        raise InputError(f'the events to add have no user column: call it "{name}"')
    first, ledger = not corpus.schema.settled, corpus.ledger
    timed = events.time is not None if first else corpus.timed
    dated = timed and events.time is not None
    if dated:
        ledger = ledger.catching_up(events)
        events = without_erased(events, ledger)
    elif len(events) and not first:
        receipt = receipt_of(events)
        if receipt in ledger.receipts:
            events.report.drop(len(events), "events", "this very table was added before")
            return corpus
        ledger = ledger.with_receipts([receipt])
        events = _without_erased_rows(events, corpus)

    assert events.user is not None
    users = corpus.users.extend(events.user)
    types = corpus.event_types.extend(() if events.kind is None else events.kind)
    held, merged = corpus.events, encode_events(events, corpus.items, types, users)
    if len(held):
        merged = merge_dated(held, merged) if dated else merge_undated(held, merged, timed=timed)
    return corpus.with_events(merged, users=users, event_types=types, timed=timed, ledger=ledger)


def _without_erased_rows(events: EventTable, corpus: CorpusBase) -> EventTable:
    """Without times, a table goes back to before the forgetting if it does so for other users."""
    erased = np.zeros(len(events), bool)
    for _, rows, start in corpus.ledger.rows_of_forgotten(events):
        erased[rows if corpus.timed else rows[:start]] = True
    if erased.any():
        known = encode_events(events, corpus.items, corpus.event_types, corpus.users)
        erased &= restated(corpus.events, known).any()
    return events.without(erased, "their user was forgotten")
