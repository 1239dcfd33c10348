"""Reads a table of events: who did what, and when."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo.errors import InputError
from hsrec_geo.io.cells import TEXT, flags, trim, without
from hsrec_geo.io.columns import choose_columns
from hsrec_geo.io.dates import NO_TIME
from hsrec_geo.io.feedback import read_types
from hsrec_geo.io.guests import check_identified, find_guests, name_guests
from hsrec_geo.io.ids import true_marks
from hsrec_geo.io.names import EVENTS, every_name
from hsrec_geo.io.nested import unnest
from hsrec_geo.io.numbers import parse_numbers, parse_ratings, read_numbers
from hsrec_geo.io.orders import outside_orders, read_cancelled, true_orders
from hsrec_geo.io.probe import Catalogue, Probe
from hsrec_geo.io.report import DropReport
from hsrec_geo.io.schema import Schema
from hsrec_geo.io.sequence import check_order, in_sequence, refine
from hsrec_geo.io.sources import Source, read_table
from hsrec_geo.io.table import RawTable
from hsrec_geo.io.times import read_times

_IDS = "user", "session", "order"
_PACKED = "item", "type", "user", "session", "time"  # Order ids are too many to gain by it.


@dataclass(frozen=True)
class EventTable:
    """Events in the order of their table, under the user's own ids.

    A field is ``None`` where the table has no such column. Ids may be dictionary-encoded.

    Attributes:
        item: Item ids.
        target: Whether each event is predicted and counts as seen.
        schema: The columns and formats that were chosen.
        report: The rows that were dropped.
        user: User ids.
        time: Unix nanoseconds.
        order: Order ids, dictionary-encoded, and null for an event that is no line of an order.
        kind: Event types.
        rating: Ratings, NaN where there is none.
        part: Which table of a given split each event is from.
        title: What each row calls its item.
    """

    item: pa.Array
    target: np.ndarray
    schema: Schema
    report: DropReport
    user: pa.Array | None = None
    time: np.ndarray | None = None
    order: pa.Array | None = None
    kind: pa.Array | None = None
    rating: np.ndarray | None = None
    part: np.ndarray | None = None
    title: pa.Array | None = None

    def __len__(self) -> int:
        return len(self.item)

    def without(self, mask: np.ndarray, why: str, *, asked: bool = False) -> "EventTable":
        """Drops the events under a mask, and reports them."""
        if not mask.any():
            return self
        self.report.drop(int(mask.sum()), "events", why, asked=asked)
        return self.take(np.flatnonzero(~mask))

    def take(self, rows: np.ndarray) -> "EventTable":
        """Returns the events at these positions."""
        taken: dict[str, Any] = {
            name: column.take(rows)
            for name, column in vars(self).items()
            if isinstance(column, pa.Array | np.ndarray)
        }
        return replace(self, **taken)


def read_events(
    source: Source,
    schema: Schema | None = None,
    catalogue: Catalogue | None = None,
    verbatim: frozenset[str] = frozenset(),
) -> EventTable:
    """Reads events from a file or frame.

    Args:
        source: The table.
        schema: What the user asked for or, for a history to be served, the schema of the corpus.
            With the latter, only the item column is needed and the table may be empty.
        catalogue: The ids that other tables give the items, by which the item column is told from
            others like it. Without even an empty one, as for a request, no titles are read.
        verbatim: Ids that are read as they are written, because a model holds them so.
    """
    asked, report = schema or Schema(), DropReport()
    header, first = every_name(EVENTS, *asked.columns.values()), not asked.settled
    table = read_table(source, "the events table", header, asked.encoding, report)
    table = unnest(replace(table, verbatim=verbatim), asked.item_column)
    if first and not len(table):
        raise InputError(f"{table.name} has no rows")
    probe = Probe(table, asked, catalogue or {})
    name, column = table.name, choose_columns(probe)
    for role in (role for role in _PACKED if role in column):
        table = probe.whole = table.packed(column[role], coded=role != "time")

    # A row without an item is often no event at all, so its other cells are not held to a format.
    if (item := table.coded_ids(column["item"])).null_count:
        report.drop(item.null_count, "events", "no item")
        table, item = table.filter(flags(item.is_valid())), item.drop_null()
    events = _read_values(table, column, item, asked)
    ids = {role: table.coded_ids(column[role]) for role in column if role in _IDS}
    if catalogue is not None and "title" in column:
        events = replace(events, title=table.text(column["title"]))
    if first:
        events = replace(events, schema=_checked(events.schema, ids, probe))

    unusable = _undone(table, column, events.target, ids.get("order"), asked)
    if "sequence" in column and events.time is not None:
        events = replace(events, time=refine(table, column["sequence"], events.time, ids))
    elif "sequence" in column:
        rows = in_sequence(table, column["sequence"], ids)
        events, ids = events.take(rows), {role: cells.take(rows) for role, cells in ids.items()}
        unusable = {why: mask[rows] for why, mask in unusable.items()}
    del table, probe, item
    if first:
        pa.default_memory_pool().release_unused()  # Numbering the orders takes the table's room.
    events = _drop(_with_ids(events, ids), unusable)
    if first and not events.target.any():
        causes = ", ".join(f"{loss['why']} ({loss['count']:,})" for loss in report.dropped)
        raise InputError(f"{name} has no usable event. Dropped: {causes}")
    return events


def listed_events(
    item: pa.Array, user: pa.Array | None, schema: Schema, verbatim: frozenset[str]
) -> EventTable:
    """Returns the events that a request lists by their ids: targets, in order, without times."""
    events = EventTable(trim(item), np.ones(len(item), bool), schema, DropReport())
    ids = {} if user is None else {"user": without(user, true_marks(user, verbatim))}
    return _drop(_with_ids(events, ids), {})


def _checked(chosen: Schema, ids: dict[str, pa.Array], probe: Probe) -> Schema:
    """Raises the doubts that a first table leaves, and settles which ids stand for guests."""
    check_order(probe)
    if chosen.rating_column and chosen.min_rating is None:
        ratings = set(parse_numbers(probe.values(probe.roles["rating"])).tolist())
        if ratings in ({0, 1}, {-1, 1}):
            advice = "If they are dislikes, drop them with min_rating=1"
            probe.whole.report.note(f"Events rated {min(ratings):g} are targets too. {advice}")
    if "user" in ids and not probe.asked.user_column:
        check_identified(ids, probe)
    if "user" not in ids or chosen.guest_ids is not None:
        return chosen
    return replace(chosen, guest_ids=find_guests(ids["user"], probe))


def _read_values(
    table: RawTable, column: dict[str, str], item: pa.Array, schema: Schema
) -> EventTable:
    """Returns events that still lack their users and orders."""
    time = date_format = rating = None
    if "time" in column:
        time, date_format = read_times(table, column["time"], schema)
    kind, types = read_types(table, column.get("type"), schema)
    target = np.ones(len(table), bool)
    if kind is not None:
        target = flags(pc.is_in(kind, pa.array(types, TEXT)))
    if "rating" in column:
        strict = schema.min_rating is not None
        rating = read_numbers(table, column["rating"], parse_ratings, strict=strict)
    if not schema.settled:
        chosen: dict[str, Any] = {f"{role}_column": name for role, name in column.items()}
        schema = replace(schema, **chosen, target=types, date_format=date_format, settled=True)
    return EventTable(item, target, schema, table.report, time=time, kind=kind, rating=rating)


def _with_ids(events: EventTable, ids: dict[str, pa.Array]) -> EventTable:
    """Adds users and orders, less the ids that only stand for the lack of one."""
    ids, order = dict(ids), None
    if "user" in ids and events.schema.guest_ids:
        ids["user"] = without(ids["user"], events.schema.guest_ids)
    if "order" in ids:
        user = ids.get("user", ids.get("session"))
        ids["order"] = true_orders(ids["order"], user, events.kind, events.time, events.report)
        # A view or a return may carry the id of an order, but is none of its lines.
        order = outside_orders(ids["order"], ~events.target)
    return replace(events, user=name_guests(ids, events.report), order=order)


def _undone(
    table: RawTable,
    column: dict[str, str],
    target: np.ndarray,
    order: pa.Array | None,
    asked: Schema,
) -> dict[str, np.ndarray]:
    """Marks the targets that were returned or cancelled, by the reason."""
    masks = {}
    if "quantity" in column:
        masks["a negative quantity"] = (read_numbers(table, column["quantity"]) < 0) & target
    if status := column.get("status"):
        cancelled = read_cancelled(table, status, order) & target
        masks['cancelled or refunded (status_column="" keeps them)'] = cancelled
        if not asked.status_column and 2 * cancelled.sum() > target.sum():
            advice = f'Drop them with status_column="{status}", or keep them with status_column=""'
            table.refuse(status, cancelled, f"and the like undo most events. {advice}")
    return masks


def _drop(events: EventTable, masks: dict[str, np.ndarray]) -> EventTable:
    """Drops the events under the masks, those that lack a value, and those rated too low."""
    for name, cells in (("item", events.item), ("user", events.user), ("event type", events.kind)):
        if cells is not None and cells.null_count:
            masks = masks | {f"no {name}": flags(cells.is_null())}
    if events.time is not None:
        masks = masks | {"no time": events.time == NO_TIME}
    gone = np.zeros(len(events), bool)
    for why, mask in masks.items():
        events.report.drop(int((mask & ~gone).sum()), "events", why)
        gone |= mask
    events = events.take(np.flatnonzero(~gone)) if gone.any() else events
    if events.rating is not None and (least := events.schema.min_rating) is not None:
        events = events.without(events.rating < least, f"rated below {least:g}", asked=True)
    return events
