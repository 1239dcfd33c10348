"""Gives each column of an events table its role: by its name, and checked against its values."""

import re
from collections.abc import Mapping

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
from hsrec_geo.io.orders import choose_order, choose_status
from hsrec_geo.io.probe import ENOUGH, Probe
from hsrec_geo.io.ratings import parse_ratings
from hsrec_geo.io.schema import Schema
from hsrec_geo.io.sequence import choose_sequence
from hsrec_geo.io.table import RawTable
from hsrec_geo.io.times import are_days, peek_times
from hsrec_geo.io.titles import choose_title

Catalogue = Mapping[str, pa.Array]
"""The columns of other tables that may hold the ids of the items, by their names."""

_ANONYMOUS = re.compile(r"\b(pseudo|anon(ymous)?|cookie|distinct|visitor|domain user) ?id$")
_LATE_COMERS = ("user", "item", "time", "rating", "order", "quantity", "session")
_HIGHEST_RATING = 10


def choose_columns(probe: Probe, schema: Schema, catalogue: Catalogue) -> dict[str, str]:
    """Returns the column of each role that has one: as asked, else as the table shows."""
    table = probe.whole
    chosen = _as_asked(table, schema)
    off = {role for role, name in schema.columns.items() if not name}
    roles = [role for role in EVENTS if role not in off]
    if not table.headed and not (schema.settled and chosen):
        _fill(chosen, _by_place(probe, schema), roles)
    if schema.settled:
        # A usual name is enough. Only what the first table had is looked for any further.
        for role in roles:
            if role not in chosen and (role in _LATE_COMERS or role in schema.columns):
                free = [column for column in table.columns if column not in chosen.values()]
                _fill(chosen, {role: recognise(free, EVENTS[role])}, roles)
        roles = [
            role for role in ("item", "user", "time", "type") if role in schema.columns.keys() - off
        ]

    search = _Search(probe, schema, catalogue, chosen)
    for role in roles:
        if (
            role not in chosen
            and (search.free or role == "order")
            and (column := search.find(role))
        ):
            chosen[role] = column
        if role == "item":
            _check_item(table, schema, chosen)
    _check_item(table, schema, chosen)
    if not schema.settled and not chosen.keys() & {"user", "session"}:
        table.lacks("user column", "Name it with user_column=")
    if not schema.settled and schema.min_rating is not None and "rating" not in chosen:
        table.lacks("rating column for min_rating=", "Name it with rating_column=")
    return chosen


def _fill(chosen: dict[str, str], found: Mapping[str, str | None], roles: list[str]) -> None:
    for role, column in found.items():
        if column is not None and role in roles and column not in chosen.values():
            chosen.setdefault(role, column)


def _check_item(table: RawTable, schema: Schema, chosen: dict[str, str]) -> None:
    if "item" not in chosen:
        usual = f'Call it "{schema.item_column or "item"}".'
        table.lacks("item column", usual if schema.settled else "Name it with item_column=")


def _as_asked(table: RawTable, schema: Schema) -> dict[str, str]:
    asked = {role: name for role, name in schema.columns.items() if name}
    chosen = {}
    for role, name in asked.items():
        if column := name if name in table.columns else recognise(table.columns, (plain(name),)):
            chosen[role] = column
        elif not schema.settled:
            table.lacks(f'column "{name}"', f"Check {role}_column=")
    # Places carry over only to a table of the same layout.
    return chosen if table.headed or len(chosen) == len(asked) else {}


def _by_place(probe: Probe, schema: Schema) -> dict[str, str]:
    """Reads a table without a header as items alone, or as user, item and what the rest holds."""
    table = probe.table
    if len(table.columns) == 1:
        return {"item": table.columns[0]}
    found = dict(zip(("user", "item"), table.columns, strict=False))
    rest = table.columns[2:]
    dated = [column for column in rest if (peek_times(table, column) != NO_TIME).any()]
    if rest and rest[0] not in dated:
        third = parse_ratings(probe.values(rest[0]))
        labels = set(third) in ({0, 1}, {-1, 1}) and probe.share(rest[0], r"\d") == 1
        labels &= not schema.settled and schema.min_rating is None
        rated = np.isfinite(third).any() and (len(rest) > 1 or np.nanmax(third) <= _HIGHEST_RATING)
        if rated and not labels:
            found["rating"] = rest[0]
        if labels or rated or not np.isfinite(third).any():
            rest = rest[1:]
    if dated or not rest or schema.time_column is not None or schema.date_format:
        return found | dict(zip(["time"], dated or rest, strict=False))
    if schema.settled or probe.share(rest[0], r"^[\d.,]+$") < 0.9:
        return found
    _check_counts(probe, rest[0])
    return found | {"time": rest[0]}


def _check_counts(probe: Probe, column: str) -> None:
    """Refuses to take small numbers for times, unless they rise with each user's rows."""
    table, values = probe.table, probe.values(column)
    number = pa.array(parse_ratings(probe.text(column))).to_pandas()
    changes = number.groupby(probe.codes(table.columns[0])).diff().dropna()
    rising = len(changes) >= ENOUGH and changes.any() and (changes >= 0).all()
    # A few rows of user, item and distinct whole numbers are an example, not an export.
    toy = len(table.columns) == 3 and len(values) == len(table) < ENOUGH and not (number % 1).any()
    if not (rising or toy):
        raise InputError(
            f"{table.name} has no header, and column {column} holds {sample(values, 3)}, which are"
            f' no dates. If they order the events, give time_column="{column}". If not, give'
            ' time_column=""'
        )


class _Search:
    """Looks for one role at a time, among the columns that have none yet."""

    def __init__(
        self, probe: Probe, schema: Schema, catalogue: Catalogue, chosen: dict[str, str]
    ) -> None:
        self.probe, self.schema, self.catalogue, self.chosen = probe, schema, catalogue, chosen

    @property
    def free(self) -> list[str]:
        return [column for column in self.probe.whole.columns if column not in self.chosen.values()]

    def find(self, role: str) -> str | None:
        probe, free, chosen, schema = self.probe, self.free, self.chosen, self.schema
        finders = {
            "item": self._item,
            "user": self._user,
            "session": self._session,
            "time": self._time,
            "type": lambda: choose_type(probe, free, chosen, schema.target),
            "sequence": self._sequence,
            "order": lambda: choose_order(probe, free, chosen),
            "status": lambda: choose_status(probe, free, chosen),
            "title": lambda: choose_title(probe, free, chosen["item"], "rating" in chosen),
        }
        return finders[role]() if role in finders else self._numbers(role)

    def _item(self) -> str | None:
        free, usual = self.free, EVENTS["item"]
        ids = ranked(free, ITEM_IDS) or self._unambiguous(qualified(free, ITEM_IDS))
        keys = [plain(name) for name in self.catalogue if plain(name) != "id"]
        found = self._working(list(dict.fromkeys(ids + ranked(free, usual))))
        candidates = list(dict.fromkeys(found + qualified(free, usual) + ranked(free, tuple(keys))))
        if len(candidates) < 2 or not self.catalogue:
            return next(iter(found or candidates), None)
        known = bare(pa.concat_arrays(list(self.catalogue.values())))
        listed = {
            c: pc.is_in(bare(self.probe.text(c)), known, skip_nulls=True).true_count
            for c in candidates
        }
        return next(column for column in candidates if listed[column] >= 0.9 * max(listed.values()))

    def _user(self) -> str | None:
        free = self.free
        named = ranked(free, EVENTS["user"])
        named += [column for column in self._anonymous() if column not in named]
        stand_ins = ranked(free, EVENTS["session"] + EVENTS["order"])
        if not named and not ranked(free, EVENTS["session"]):
            named = self._unambiguous(qualified(free, EVENTS["user"]))
        if len(named) > 1 and stand_ins and self.probe.filled(named[0]):
            covered = 2 * self.probe.filled(named[0], *stand_ins) >= self.probe.filled(*named)
            named = named[:1] if covered and not self._anonymous() else named
        return next(iter(self._working(named)), None)

    def _session(self) -> str | None:
        found = ranked(self.free, EVENTS["session"]) + self._anonymous()
        found += qualified(self.free, EVENTS["session"])
        return next((column for column in found if not self.probe.is_empty(column)), None)

    def _time(self) -> str | None:
        if self.schema.date_format and (named := recognise(self.free, EVENTS["time"])):
            return named
        if not self.probe.whole.headed:
            return None
        return choose_time(self.probe, self.free, self.chosen, not self.schema.settled)

    def _sequence(self) -> str | None:
        time = self.chosen.get("time")
        if time and not are_days(peek_times(self.probe.table, time)):
            return None
        if not self.chosen.keys() & {"user", "session"}:
            return None
        order = recognise(self.free, EVENTS["order"])
        if order and plain(order) != "order" and not self.probe.is_empty(order):
            free = [column for column in self.free if column != order]
            return choose_sequence(self.probe, free, self.chosen | {"order": order})
        return choose_sequence(self.probe, self.free, self.chosen)

    def _numbers(self, role: str) -> str | None:
        usual = ranked(self.free, EVENTS[role])
        others = filter(self._is_own, qualified(self.free, EVENTS[role], bare=True))
        for column in (*usual, *others):
            if np.isfinite(parse_ratings(self.probe.values(column))).any():
                return column
        # A rating may be lacking or unreadable, unless min_rating needs it.
        return usual[0] if usual and (role == "rating" or not self.probe.filled(usual[0])) else None

    def _is_own(self, column: str) -> bool:
        """Tells ``Book-Rating`` and ``item_quantity`` from ``average_rating`` and ``stock_qty``."""
        noun = spaced(column).split()[-2]
        own = noun != "stock" and noun.rstrip("s") in (*ITEM_IDS, "review", "line", "user", "my")
        return own and not self.probe.describes(column, self.chosen["item"])

    def _anonymous(self) -> list[str]:
        """The ids that analytics tools give to a browser, whether or not its user has signed in."""
        return [column for column in self.free if _ANONYMOUS.search(spaced(column))]

    def _working(self, columns: list[str]) -> list[str]:
        """Those of the columns that are not far emptier, or far less varied, than another."""
        if len(columns) < 2:
            return columns
        filled = self.probe.filled(*columns)
        columns = [
            column for column in columns if 2 * self.probe.filled(column) >= filled
        ] or columns
        sizes = [len(self.probe.values(column)) for column in columns]
        least = 5 if max(sizes) > 2 * ENOUGH else 0
        return [column for column, size in zip(columns, sizes, strict=True) if size >= least]

    @staticmethod
    def _unambiguous(columns: list[str]) -> list[str]:
        """No column, if the best two differ only in their first word, as from and to do."""
        ends = [spaced(column).split()[1:] for column in columns[:2]]
        return [] if len(ends) == 2 and ends[0] == ends[1] else columns
