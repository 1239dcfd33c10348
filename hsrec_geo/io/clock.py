"""Finds the column that says when each event happened."""

import re

import numpy as np

from hsrec_geo.errors import InputError
from hsrec_geo.io.cells import sample
from hsrec_geo.io.dates import NO_TIME
from hsrec_geo.io.names import EVENTS, ranked, spaced
from hsrec_geo.io.probe import Probe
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
_MOSTLY = 0.9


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
    read = {column: np.count_nonzero(time != NO_TIME) for column, time in times.items()}
    # A partition's date, or that of the export, is the same in every row.
    real = [column for column in usual if read[column]] + [
        column
        for column in others
        if read[column]
        and read[column] > max(_MOSTLY * probe.filled(column), 0.5) * len(probe.table)
        and (len(probe.values(column)) > 1 or not first or _DATE_NAME.search(spaced(column)))
    ]
    real = [column for column in real if 2 * read[column] >= max(map(read.__getitem__, real))]
    keys = chosen.get("user"), chosen["item"]
    own = [column for column in real if not any(probe.describes(column, key) for key in keys)]
    likely = [column for column in own if not _LATER.search(spaced(column))]

    if named := [column for column in (own if likely else real) if column in usual]:
        return _finest(named[0], likely, times)
    counts = usual or [c for c in others if _COUNT_NAME.search(spaced(c)) and _counts(probe, c)]
    if not likely and counts and (usual or not real):
        return _only(probe, counts)
    if len(likely) == 1 and _DATE_NAME.search(spaced(likely[0])):
        return likely[0]
    own = list(dict.fromkeys(_finest(column, likely, times) for column in own))
    if real and not own and not _is_one_visit(probe, real, chosen):
        _ask(probe, real, "each user or item has only one time in")
    return _only(probe, own or real) if real else None


def _counts(probe: Probe, column: str) -> bool:
    """Whether a column that is named like a time may be one. Reading it will tell."""
    return probe.share(column, r"\d\d|[2-9]") > 0 and not _LATER.search(spaced(column))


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
    if len(columns) > 1 and not ranked(columns, EVENTS["time"]):
        _ask(probe, columns, "there are times in")
    return columns[0]


def _ask(probe: Probe, columns: list[str], doubt: str) -> None:
    raise InputError(
        f"{probe.whole.name}: {doubt} {sample(columns)}. Name the time of the events with"
        ' time_column=, or go by the order of the rows with time_column=""'
    )
