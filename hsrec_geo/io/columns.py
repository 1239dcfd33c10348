"""Gives each column of an events table its role."""

import re

import numpy as np

from hsrec_geo.io.names import EVENTS, plain, recognise
from hsrec_geo.io.ratings import parse_ratings
from hsrec_geo.io.schema import Schema
from hsrec_geo.io.table import Table

_HIGHEST_RATING = 10
_TIME_LIKE = re.compile(r"date|timestamp|ed[ _]?at$", re.IGNORECASE)
_NOT_THE_EVENT = re.compile(r"birth|release|sign.?up|regist|join|expir|update|candidate", re.I)


def choose_columns(table: Table, schema: Schema) -> dict[str, str]:
    """Returns the column of each role that has one: as asked, else by its name or its place."""
    chosen = _as_asked(table, schema)
    # What the first table lacked, or the user turned off, a later table cannot bring in.
    off = {role for role, name in schema.columns.items() if not name}
    if schema.settled and not schema.type_column:
        off.add("type")
    by_place = {} if table.headed else _by_place(table)
    for role in (role for role in EVENTS if role not in off and role not in chosen):
        free = [column for column in table.columns if column not in chosen.values()]
        column = by_place.get(role) or _by_name(free, role, schema)
        if column is not None and column in free:
            chosen[role] = column

    if not schema.settled and not chosen.keys() & {"user", "session"}:
        table.lacks("user column", "Name it with --user-column.")
    if "item" not in chosen:
        usual = f'Call it "{schema.item_column or "item"}".'
        table.lacks("item column", usual if schema.settled else "Name it with --item-column.")
    if not schema.settled and schema.min_rating is not None and "rating" not in chosen:
        table.lacks("rating column for --min-rating", "Name it with --rating-column.")
    return chosen


def _as_asked(table: Table, schema: Schema) -> dict[str, str]:
    asked = {role: name for role, name in schema.columns.items() if name}
    chosen = {}
    for role, name in asked.items():
        if column := name if name in table.columns else recognise(table.columns, (plain(name),)):
            chosen[role] = column
        elif not schema.settled:
            table.lacks(f'column "{name}"', f"Check --{role}-column.")
    # Places carry over only to a table of the same layout.
    return chosen if table.headed or len(chosen) == len(asked) else {}


def _by_name(columns: list[str], role: str, schema: Schema) -> str | None:
    column = recognise(columns, EVENTS[role])
    if column is None and role == "time" and not schema.settled:
        dates = [c for c in columns if _TIME_LIKE.search(c) and not _NOT_THE_EVENT.search(c)]
        return dates[0] if len(dates) == 1 else None
    return column


def _by_place(table: Table) -> dict[str, str]:
    """Reads a table without a header as user, item, optional rating, time; or as items alone."""
    roles = ["user", "item", "rating", "time"]
    if len(table.columns) == 1:
        roles = ["item"]
    elif len(table.columns) == 3:
        third = parse_ratings(table.text(table.columns[2]).drop_null()[:10_000])
        roles.remove("time" if np.all(third <= _HIGHEST_RATING) else "rating")
    return dict(zip(roles, table.columns, strict=False))
