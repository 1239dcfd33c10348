"""Reads a table of events: who did what, and when."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo.data.cells import TEXT, flags, sample
from hsrec_geo.data.names import EVENTS, every_name, plain, recognise
from hsrec_geo.data.numbers import read_numbers
from hsrec_geo.data.report import Report
from hsrec_geo.data.schema import Schema
from hsrec_geo.data.sources import Source, read_table
from hsrec_geo.data.table import Table
from hsrec_geo.data.times import NO_TIME, read_times
from hsrec_geo.errors import InputError

_HIGHEST_RATING = 10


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
    asked = {role: getattr(schema, f"{role}_column") for role in EVENTS}
    header = every_name(EVENTS, *asked.values())
    table = read_table(source, "the events table", header, schema.encoding, report)
    column = _choose_columns(table, asked, schema)
    if not schema.settled and not len(table):
        raise InputError(f"{table.name} has no rows")

    ids = {
        role: table.ids(column[role])
        for role in ("user", "item", "order", "type", "session")
        if role in column
    }
    time, date_format = None, None
    if "time" in column:
        time, date_format = read_times(table, column["time"], schema)
    target, types = _targets(table, ids.get("type"), column.get("type"), schema)
    if not schema.settled:
        chosen: dict[str, Any] = {f"{role}_column": column.get(role) for role in EVENTS}
        schema = replace(schema, **chosen, target=types, date_format=date_format, settled=True)

    events = Events(
        item=ids["item"],
        user=_name_guests(ids, report),
        time=time,
        order=ids.get("order"),
        kind=ids.get("type"),
        rating=read_numbers(table, column["rating"]) if "rating" in column else None,
        target=target,
        schema=schema,
        report=report,
    )
    if "quantity" in column:
        returned = read_numbers(table, column["quantity"]) < 0
        events = events.without(returned & target, "a negative quantity")
    return _drop_unusable(events)


def _choose_columns(table: Table, asked: dict[str, str | None], schema: Schema) -> dict[str, str]:
    """Gives each role its column: by the user's word, else by its name, else by its place."""
    chosen = {}
    for role, name in asked.items():
        if not name:
            continue
        if column := name if name in table.columns else recognise(table.columns, [plain(name)]):
            chosen[role] = column
        elif not schema.settled:
            table.lacks(f'column "{name}"', f"Check --{role}-column.")
    if schema.settled and not table.headed and len(chosen) < sum(map(bool, asked.values())):
        chosen = {}

    by_place = {} if table.headed else _columns_by_place(table)
    for role in (role for role in EVENTS if role not in chosen and asked[role] != ""):
        free = [column for column in table.columns if column not in chosen.values()]
        if (column := by_place.get(role) or recognise(free, EVENTS[role])) in free:
            chosen[role] = str(column)
    if schema.settled and not schema.type_column:
        chosen.pop("type", None)

    if not schema.settled and not chosen.keys() & {"user", "session"}:
        table.lacks("user column", "Name it with --user-column.")
    if "item" not in chosen:
        table.lacks("item column", "Name it with --item-column.")
    if not schema.settled and schema.min_rating is not None and "rating" not in chosen:
        table.lacks("rating column for --min-rating", "Name it with --rating-column.")
    return chosen


def _columns_by_place(table: Table) -> dict[str, str]:
    """Reads a table without a header as user, item, optional rating, time."""
    roles = {1: ["item"], 3: ["user", "item", "time"]}.get(
        len(table.columns), ["user", "item", "rating", "time"]
    )
    if len(table.columns) == 3:
        short = pc.less_equal(pc.utf8_length(table.text("3")), len(str(_HIGHEST_RATING)) + 1)
        if not short.false_count and not (read_numbers(table, "3") > _HIGHEST_RATING).any():
            roles[2] = "rating"
    return dict(zip(roles, table.columns, strict=False))


def _targets(
    table: Table, kind: pa.Array | None, column: str | None, schema: Schema
) -> tuple[np.ndarray, list[str]]:
    """Marks the events that are predicted, and names their types."""
    if kind is None:
        if schema.target and not schema.settled:
            table.lacks("event type column for --target", "Name it with --type-column.")
        return np.ones(len(table), bool), []
    types = schema.target
    if not schema.settled:
        found = kind.unique().drop_null().sort().to_pylist()
        types = types or (found if len(found) == 1 else [])
        listing = f'{table.name}: column "{column}" holds the event types {sample(found, 20)}'
        if not types:
            raise InputError(
                f"{listing}. Name those to predict with --target,"
                ' or ignore the column with --type-column ""'
            )
        if absent := [name for name in types if name not in found]:
            raise InputError(f"{listing}, but --target names {sample(absent)}")
    return flags(pc.is_in(kind, pa.array(types, TEXT))), types


def _name_guests(ids: dict[str, pa.Array], report: Report) -> pa.Array | None:
    """Makes one user of each session or order that has none."""
    user = ids.get("user", ids.get("session"))
    for role in ("session", "order"):
        if user is None or not user.null_count or role not in ids:
            continue
        guests = user.null_count
        user = pc.coalesce(user, pc.utf8_replace_slice(ids[role], 0, 0, f"guest:{role}:"))
        if named := guests - user.null_count:
            report.note(f"{named:,} events have no user: each {role} became a user of its own")
    return user


def _drop_unusable(events: Events) -> Events:
    for field, name in (("item", "item"), ("user", "user"), ("kind", "event type")):
        column = getattr(events, field)
        if column is not None and column.null_count:
            events = events.without(flags(column.is_null()), f"no {name}")
    if events.time is not None:
        events = events.without(events.time == NO_TIME, "no time")
    if events.rating is not None and (least := events.schema.min_rating) is not None:
        events = events.without(events.rating < least, f"rated below {least:g}", asked=True)
    return events
