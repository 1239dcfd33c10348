"""Reads a table of events: who did what, and when."""

import unicodedata
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo import limits
from hsrec_geo.errors import InputError
from hsrec_geo.io.cells import TEXT, flags, map_distinct, sample
from hsrec_geo.io.columns import choose_columns
from hsrec_geo.io.dates import NO_TIME
from hsrec_geo.io.names import EVENTS, every_name
from hsrec_geo.io.nested import unnest
from hsrec_geo.io.numbers import read_numbers
from hsrec_geo.io.ratings import parse_ratings
from hsrec_geo.io.report import Report
from hsrec_geo.io.schema import Schema
from hsrec_geo.io.sources import Source, read_table
from hsrec_geo.io.table import Table
from hsrec_geo.io.times import read_times

_ID_ROLES = {"user", "order", "session"}


@dataclass(frozen=True)
class Events:
    """Events in the order of their table, under the user's own ids.

    A field is ``None`` where the table has no such column.

    Attributes:
        item: Item ids.
        user: User ids.
        time: Unix nanoseconds.
        order: Order ids, null for an event outside any order.
        kind: Event types.
        rating: Ratings, NaN where there is none.
        target: Whether each event is predicted and counts as seen.
        schema: The columns and formats that were chosen.
        report: The rows that were dropped.
        part: Which table of a given split each event is from.
    """

    item: pa.Array
    user: pa.Array | None
    time: np.ndarray | None
    order: pa.Array | None
    kind: pa.Array | None
    rating: np.ndarray | None
    target: np.ndarray
    schema: Schema
    report: Report
    part: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.item)

    def without(self, mask: np.ndarray, why: str, *, asked: bool = False) -> "Events":
        """Drops the events under a mask, and reports them."""
        if not mask.any():
            return self
        self.report.drop(int(mask.sum()), "events", why, asked=asked)
        kept: dict[str, Any] = {
            name: column.filter(~mask) if isinstance(column, pa.Array) else column[~mask]
            for name, column in vars(self).items()
            if isinstance(column, pa.Array | np.ndarray)
        }
        return replace(self, **kept)


def read_events(source: Source, schema: Schema | None = None) -> Events:
    """Reads events from a file or frame.

    Args:
        source: The table.
        schema: What the user asked for or, for a history to be served, the schema of the corpus.
            With the latter, only the item column is needed and the table may be empty.
    """
    schema, report = schema or Schema(), Report()
    header = every_name(EVENTS, *schema.columns.values())
    table = read_table(source, "the events table", header, schema.encoding, report)
    table = unnest(table, schema.item_column)
    if not schema.settled and not len(table):
        raise InputError(f"{table.name} has no rows")
    column = choose_columns(table, schema)

    # A row without an item is often no event at all, so its other cells are not held to a format.
    item = table.ids(column["item"])
    if item.null_count:
        report.drop(item.null_count, "events", "no item")
        table, item = table.filter(flags(item.is_valid())), item.drop_null()
    ids = {role: table.ids(name) for role, name in column.items() if role in _ID_ROLES}
    time, date_format = None, None
    if "time" in column:
        time, date_format = read_times(table, column["time"], schema)
    kind, types = _read_types(table, column.get("type"), schema)
    target = np.ones(len(table), bool)
    if kind is not None:
        target = flags(pc.is_in(kind, pa.array(types, TEXT)))
    rating = None
    if "rating" in column:
        strict = schema.min_rating is not None
        rating = read_numbers(table, column["rating"], parse_ratings, strict=strict)

    first = not schema.settled
    if first:
        chosen: dict[str, Any] = {f"{role}_column": name for role, name in column.items()}
        schema = replace(schema, **chosen, target=types, date_format=date_format, settled=True)
    user = _name_guests(ids, report)
    events = Events(item, user, time, ids.get("order"), kind, rating, target, schema, report)
    if "quantity" in column:
        returned = read_numbers(table, column["quantity"]) < 0
        events = events.without(returned & target, "a negative quantity")
    events = _drop_unusable(events)
    if first and not events.target.any():
        causes = ", ".join(f"{loss['why']} ({loss['count']:,})" for loss in report.dropped)
        raise InputError(f"{table.name} has no usable event. Dropped: {causes}")
    return events


def _read_types(
    table: Table, column: str | None, schema: Schema
) -> tuple[pa.Array | None, list[str]]:
    """Returns each event's type, and the types that are predicted."""
    if column is None:
        if schema.target and not schema.settled:
            table.lacks("event type column for --target", "Name it with --type-column.")
        return None, schema.target
    # "Purchase" must not pass for another type than "purchase".
    spelling = {_folded(name): name for name in schema.target}
    kind = table.ids(column)
    limits.EVENT_TYPES.check(len(kind.unique()), f'{table.name}: column "{column}"')
    kind = map_distinct(kind, lambda name: spelling.get(_folded(name), name))
    if schema.settled:
        return kind, schema.target

    found = kind.unique().drop_null().sort().to_pylist()
    types = list(spelling.values()) or (found if len(found) == 1 else [])
    holds = f"holds the event types {sample(found, 20)}" if found else "is empty"
    listing = f'{table.name}: column "{column}" {holds}'
    if not types:
        raise InputError(
            f"{listing}. Name those to predict with --target,"
            ' or ignore the column with --type-column ""'
        )
    if absent := [name for name in types if name not in found]:
        raise InputError(f"{listing}, but --target names {sample(absent)}")
    return kind, types


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def _name_guests(ids: dict[str, pa.Array], report: Report) -> pa.Array | None:
    """Makes one user of each session or order that has none."""
    user = ids.get("user", ids.get("session"))
    for role in ("session", "order"):
        if user is None or not user.null_count or role not in ids:
            continue
        guests = user.null_count
        user = pc.coalesce(user, pc.utf8_replace_slice(ids[role], 0, 0, f"guest:{role}:"))
        if named := guests - user.null_count:
            report.note(f"Events without a user ({named:,}): each {role} became a user of its own")
    return user


def _drop_unusable(events: Events) -> Events:
    for field, name in (("user", "user"), ("kind", "event type")):
        column = getattr(events, field)
        if column is not None and column.null_count:
            events = events.without(flags(column.is_null()), f"no {name}")
    if events.time is not None:
        events = events.without(events.time == NO_TIME, "no time")
    if events.rating is not None and (least := events.schema.min_rating) is not None:
        events = events.without(events.rating < least, f"rated below {least:g}", asked=True)
    return events
