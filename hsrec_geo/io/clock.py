"""Finds the column that says when each event happened."""

import re
from typing import NoReturn

import numpy as np
import pandas as pd

from hsrec_geo.errors import InputError
from hsrec_geo.io.cells import sample
from hsrec_geo.io.dates import NO_TIME
from hsrec_geo.io.names import EVENTS, SPAN_NAME, plain, ranked, spaced
from hsrec_geo.io.numbers import parse_numbers
from hsrec_geo.io.probe import ENOUGH, Probe
from hsrec_geo.io.times import DAY, are_days, peek_times

_DATE_NAME = re.compile(r"date|timestamp|ed ?at$")
_COUNT_NAME = re.compile(r"(\bdate|timestamp|ed ?at)$")
_NEVER = re.compile(
    r"birth|\b(dob|born|since|version|phone)\b|release|publi(sh|cat)|launch|sign ?up|regist|join"
    r"|expir|\b(id|no|number|code|key|isbn|ean|upc|gtin)$"
)
_LATER = re.compile(
    r"update|modif|ship|deliver|fulfil|cancel|refund|return|export|ingest|\bload|sync|\bdue"
)
_TIME_NAME = re.compile(r"(\b(date|ts|dt|when)|time(stamp)?|ed ?at)$")
_WRITTEN = (
    r"^.{0,15}((19|20)\d\d\D.{0,12}\d:\d\d|\d:\d\d.{0,12} (19|20)\d\d"
    r"|\d{4}(?-i:\p{Lo}) ?\d\d?\pL ?\d).{0,15}$"
)


def choose_time(probe: Probe, free: list[str], chosen: dict[str, str], first: bool) -> str | None:
    """Returns the column of times with the best usual name, or else the only one.

    Args:
        probe: The table.
        free: The columns that have no role yet.
        chosen: The roles so far.
        first: Whether there was no earlier table, which would show that this one should have times.

    Raises:
        InputError: If the names and the values leave a doubt.
    """
    usual = [column for column in ranked(free, EVENTS["time"]) if not probe.is_empty(column)]
    others = [c for c in free if c not in usual and not _NEVER.search(spaced(c))]
    times = {column: peek_times(probe.table, column) for column in usual + others}
    real = _holding_times(probe, times, usual, first)
    keys = chosen.get("user"), chosen["item"]
    own = [column for column in real if not any(probe.describes(column, key) for key in keys)]
    likely = [column for column in own if not _LATER.search(spaced(column))]

    if named := [column for column in (own if likely else real) if column in usual]:
        return _finest(named[0], likely, times)
    if not likely and (usual or not real):
        return _without_dates(probe, usual, others, chosen, first)
    if len(likely) == 1 and _DATE_NAME.search(spaced(likely[0])):
        return likely[0]
    if not own and not _is_one_visit(probe, real, chosen):
        _ask(probe, real, "each user or item has only one time in")
    return _only(probe, list(dict.fromkeys(_finest(c, likely, times) for c in own)) or real)


def _holding_times(
    probe: Probe, times: dict[str, np.ndarray], usual: list[str], first: bool
) -> list[str]:
    """Returns the columns that hold times. Under an unusual name, nearly every cell must."""
    read = {column: int((time != NO_TIME).sum()) for column, time in times.items()}

    def holds(column: str) -> bool:
        mostly = read[column] > max(0.9 * probe.filled(column), 0.5) * len(probe.table)
        # A partition's date, or that of the export, is the same in every row.
        varies = len(probe.values(column)) > 1 or not first or _DATE_NAME.search(spaced(column))
        return mostly and bool(varies)

    found = [column for column in times if read[column] and (column in usual or holds(column))]
    return [column for column in found if 2 * read[column] >= max(read[c] for c in found)]


def _without_dates(
    probe: Probe, usual: list[str], others: list[str], chosen: dict[str, str], first: bool
) -> str | None:
    """Chooses among small numbers, which only give an order, and dates that need a format."""
    if usual:
        if first and plain(usual[0]) == "time" and _are_durations(probe, usual[0], chosen):
            _ask(probe, usual[:1], "there seem to be durations in")
        return usual[0]
    others = [column for column in others if not _LATER.search(spaced(column))]
    named = [c for c in others if _TIME_NAME.search(spaced(c)) and probe.share(c, r"\d\d|[2-9]")]
    if sure := [column for column in named if _COUNT_NAME.search(spaced(column))]:
        return _only(probe, sure)
    if first and (written := [column for column in others if probe.share(column, _WRITTEN) > 0.9]):
        return _only(probe, written)
    named = [column for column in named if not SPAN_NAME.search(spaced(column))]
    if named and first:
        _ask(probe, named, "there are no dates, but perhaps times in")
    return _only(probe, named) if named else None


def _are_durations(probe: Probe, column: str, chosen: dict[str, str]) -> bool:
    """Whether a column holds fractions that go up and down within a user's rows."""
    if probe.share(column, r"^\d+[.,]\d*[1-9]") < 0.5 or "user" not in chosen:
        return False
    numbers = pd.Series(parse_numbers(probe.text(column)))
    changes = numbers.groupby(probe.codes(chosen["user"])).diff().dropna()
    return len(changes) >= ENOUGH and 0.1 < (changes > 0).mean() < 0.9


def _is_one_visit(probe: Probe, columns: list[str], chosen: dict[str, str]) -> bool:
    """Whether the times are fixed for each user because each has one order or session."""
    visits = ranked(probe.table.columns, EVENTS["order"] + EVENTS["session"])
    return any(probe.describes(visit, chosen.get("user")) for visit in visits) and not any(
        probe.describes(column, chosen["item"]) for column in columns
    )


def _finest(column: str, others: list[str], times: dict[str, np.ndarray]) -> str:
    """Prefers to a column of days the one that has the same days, with their hours."""
    known = times[column] != NO_TIME
    if not are_days(times[column]):
        return column
    finer = [
        other
        for other in others
        if not are_days(times[other])
        # The days may be those of any zone.
        and (np.abs(times[other][known] / DAY - times[column][known] / DAY - 0.5) < 1.1).all()
    ]
    return finer[0] if len(finer) == 1 else column


def _only(probe: Probe, columns: list[str]) -> str:
    if len(columns) > 1:
        _ask(probe, columns, "there are times in")
    return columns[0]


def _ask(probe: Probe, columns: list[str], doubt: str) -> NoReturn:
    raise InputError(
        f"{probe.whole.name}: {doubt} {sample(columns)}. Name the time of the events with"
        ' time_column=, or go by the order of the rows with time_column=""'
    )
