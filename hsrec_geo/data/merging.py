"""Adds events to those that are held, each exactly once."""

from typing import TYPE_CHECKING, TypeVar

from hsrec_geo.data.interactions import encode_events, merge
from hsrec_geo.errors import InputError
from hsrec_geo.io import Events

if TYPE_CHECKING:
    from hsrec_geo.data.corpus import Corpus

C = TypeVar("C", bound="Corpus")


def add_events(corpus: C, events: Events) -> C:
    """Returns the corpus with those of these events that it does not hold."""
    if events.user is None:
        name = events.schema.user_column or "user"
        raise InputError(f'the events to add have no user column: call it "{name}"')
    users = corpus.users.extend(events.user)
    types = corpus.event_types.extend(() if events.kind is None else events.kind)
    timed = corpus.timed if corpus.schema.settled else events.time is not None
    new = encode_events(events, corpus.items, types, users)
    merged = merge(corpus.interactions, new, timed=timed and events.time is not None)
    return corpus.rebuild(merged, users=users, event_types=types, timed=timed)
