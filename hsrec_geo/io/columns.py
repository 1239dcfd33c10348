"""Gives each column of an events table its role: by its name, and checked against its values."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo.errors import InputError
from hsrec_geo.io.cells import sample
from hsrec_geo.io.clock import choose_time
from hsrec_geo.io.dates import NO_TIME
from hsrec_geo.io.feedback import choose_type
from hsrec_geo.io.ids import bare
from hsrec_geo.io.names import EVENTS, ITEM_IDS, plain, qualified, ranked, recognise, spaced
from hsrec_geo.io.numbers import parse_ratings
from hsrec_geo.io.orders import choose_order, choose_status
from hsrec_geo.io.probe import ENOUGH, Probe
from hsrec_geo.io.sequence import choose_sequence
from hsrec_geo.io.times import peek_times
from hsrec_geo.io.titles import choose_title

# The ids that analytics tools give to a browser, whether or not its user has signed in.
_ANONYMOUS = re.compile(r"\b(pseudo|anon(ymous)?|cookie|distinct|visitor|domain user) ?id$")
_LATE_COMERS = ("user", "item", "time", "rating", "order", "quantity", "session")
_HIGHEST_RATING = 10


def choose_columns(probe: Probe) -> dict[str, str]:
    """Returns the column of each role that has one: as asked, else as the table shows."""
    table, asked, chosen = probe.whole, probe.asked, probe.roles
    chosen |= _as_asked(probe)
    roles = [role for role in EVENTS if asked.columns.get(role) != ""]
    placed = {} if table.headed or (asked.settled and chosen) else _by_place(probe)
    for role in (role for role in roles if role not in chosen):
        if placed.get(role) in probe.free:
            chosen[role] = placed[role]
        # In a later table, a usual name is enough.
        elif asked.settled and (role in _LATE_COMERS or role in asked.columns):
            chosen |= dict(zip([role], ranked(probe.free, EVENTS[role]), strict=False))
    if asked.settled:  # Only what the first table had is looked for any further.
        roles = [r for r in ("item", "user", "time", "type") if r == "item" or asked.columns.get(r)]

    for role in roles:
        if role not in chosen and (column := _FINDERS[role](probe)):
            chosen[role] = column
        if "item" not in chosen:  # It comes first, as the others are checked against it.
            usual = f'Call it "{asked.item_column or "item"}".'
            table.lacks("item column", usual if asked.settled else "Name it with item_column=")
    if not asked.settled and not chosen.keys() & {"user", "session"}:
        table.lacks("user column", "Name it with user_column=")
    if not asked.settled and asked.min_rating is not None and "rating" not in chosen:
        table.lacks("rating column for min_rating=", "Name it with rating_column=")
    return chosen


def _as_asked(probe: Probe) -> dict[str, str]:
    table, chosen = probe.whole, {}
    asked = {role: name for role, name in probe.asked.columns.items() if name}
    for role, name in asked.items():
        if column := name if name in table.columns else recognise(table.columns, (plain(name),)):
            chosen[role] = column
        elif not probe.asked.settled:
            table.lacks(f'column "{name}"', f"Check {role}_column=")
    # Places carry over only to a table of the same layout.
    return chosen if table.headed or len(chosen) == len(asked) else {}


def _by_place(probe: Probe) -> dict[str, str]:
    """Reads a table without a header as items alone, or as user, item and what the rest holds."""
    table, asked = probe.table, probe.asked
    if len(table.columns) == 1:
        return {"item": table.columns[0]}
    found, rest = dict(zip(("user", "item"), table.columns, strict=False)), table.columns[2:]
    dated = [column for column in rest if (peek_times(table, column) != NO_TIME).any()]
    if rest and rest[0] not in dated:
        third = parse_ratings(probe.values(rest[0]))
        labels = set(third) in ({0, 1}, {-1, 1}) and probe.share(rest[0], r"\d") == 1
        labels &= not asked.settled and asked.min_rating is None
        rated = np.isfinite(third).any() and (len(rest) > 1 or np.nanmax(third) <= _HIGHEST_RATING)
        if rated and not labels:
            found["rating"] = rest[0]
        if rated or not np.isfinite(third).any():
            rest = rest[1:]
    if dated or not rest or asked.time_column is not None or asked.date_format:
        return found | dict(zip(["time"], dated or rest, strict=False))
    if asked.settled or probe.share(rest[0], r"^[\d.,]+$") < 0.9:
        return found
    _check_counts(probe, rest[0])
    return found | {"time": rest[0]}


def _check_counts(probe: Probe, column: str) -> None:
    """Refuses to take small numbers for times, unless they rise with each user's rows."""
    table, values = probe.table, probe.values(column)
    number = parse_ratings(probe.text(column))
    changes = probe.changes(number, table.columns[0])
    rising = len(changes) >= ENOUGH and changes.any() and (changes >= 0).all()
    # A few rows of user, item and distinct whole numbers are an example, not an export.
    toy = len(table.columns) == 3 and len(values) == len(table) < ENOUGH and not (number % 1).any()
    if not (rising or toy):
        raise InputError(
            f"{table.name} has no header, and column {column} holds {sample(values, 3)}, which are"
            f' no dates. If they order the events, give time_column="{column}". If not, give'
            ' time_column=""'
        )


def _item(probe: Probe) -> str | None:
    free, usual = probe.free, EVENTS["item"]
    ids = ranked(free, ITEM_IDS) or _unambiguous(qualified(free, ITEM_IDS))
    keys = tuple(plain(name) for name in probe.catalogue if plain(name) != "id")
    found = _working(probe, ids + ranked(free, usual)) + qualified(free, usual) + ranked(free, keys)
    if len(set(found)) < 2 or not probe.catalogue:
        return next(iter(found), None)
    known = bare(pa.concat_arrays(list(probe.catalogue.values())))
    listed = {c: pc.is_in(bare(probe.text(c)), known, skip_nulls=True).true_count for c in found}
    return next(column for column in found if listed[column] >= 0.9 * max(listed.values()))


def _user(probe: Probe) -> str | None:
    free, anonymous = probe.free, _anonymous(probe)
    named = ranked(free, EVENTS["user"]) + anonymous
    stand_ins = ranked(free, EVENTS["session"] + EVENTS["order"])
    if not named and not ranked(free, EVENTS["session"]):
        named = _unambiguous(qualified(free, EVENTS["user"]))
    if named[1:] and stand_ins and not anonymous and probe.filled(named[0]):
        named = (
            named[:1] if 2 * probe.filled(named[0], *stand_ins) >= probe.filled(*named) else named
        )
    return next(iter(_working(probe, named)), None)


def _session(probe: Probe) -> str | None:
    found = probe.named("session") + _anonymous(probe) + probe.named("session", loosely=True)
    return next((column for column in found if not probe.is_empty(column)), None)


def _numbers(probe: Probe, role: str) -> str | None:
    def is_own(column: str) -> bool:
        """Tells ``Book-Rating`` and ``item_quantity`` from ``average_rating`` and ``stock_qty``."""
        noun = spaced(column).split()[-2]
        own = noun != "stock" and noun.rstrip("s") in (*ITEM_IDS, "review", "line", "user", "my")
        return own and not probe.describes(column, "item")

    usual = ranked(probe.free, EVENTS[role])
    for column in (*usual, *filter(is_own, qualified(probe.free, EVENTS[role], bare=True))):
        if np.isfinite(parse_ratings(probe.values(column))).any():
            return column
    # A rating may be lacking or unreadable, unless min_rating needs it.
    return usual[0] if usual and (role == "rating" or not probe.filled(usual[0])) else None


def _anonymous(probe: Probe) -> list[str]:
    return [column for column in probe.free if _ANONYMOUS.search(spaced(column))]


def _working(probe: Probe, columns: list[str]) -> list[str]:
    """Those of the columns that are not far emptier, or far less varied, than another."""
    if len(set(columns)) < 2:
        return columns
    filled = probe.filled(*columns)
    columns = [column for column in columns if 2 * probe.filled(column) >= filled] or columns
    least = 5 if max(len(probe.values(column)) for column in columns) > 2 * ENOUGH else 0
    return [column for column in columns if len(probe.values(column)) >= least]


def _unambiguous(columns: list[str]) -> list[str]:
    """No column, if the best two differ only in their first word, as from and to do."""
    ends = [spaced(column).split()[1:] for column in columns[:2]]
    return [] if len(ends) == 2 and ends[0] == ends[1] else columns


_FINDERS: dict[str, Callable[[Probe], str | None]] = {
    "item": _item,
    "user": _user,
    "session": _session,
    "time": choose_time,
    "type": choose_type,
    "rating": lambda probe: _numbers(probe, "rating"),
    "quantity": lambda probe: _numbers(probe, "quantity"),
    "sequence": choose_sequence,
    "order": choose_order,
    "status": choose_status,
    "title": choose_title,
}
