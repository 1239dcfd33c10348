"""Finds the column that says when each event happened."""

import re
from typing import NoReturn

import numpy as np

from hsrec_geo.errors import InputError
from hsrec_geo.io.cells import sample
from hsrec_geo.io.dates import NO_TIME
from hsrec_geo.io.names import SPAN_NAME, spaced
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
_TIME_NAME = re.compile(r"(\b(date|ts|dt|when)|time(stamp)?|ed ?at)$")
_WRITTEN = (
    r"^.{0,15}((19|20)\d\d\D.{0,12}\d:\d\d|\d:\d\d.{0,12} (19|20)\d\d"
    r"|\d{4}(?-i:\p{Lo}) ?\d\d?\pL ?\d).{0,15}$"
)


def choose_time(probe: Probe) -> str | None:
    """Returns the column of times with the best usual name, or else the only one.

    Raises:
        InputError: If the names and the values leave a doubt.
    """
    usual = probe.named("time")
    if usual and probe.asked.date_format:
        return usual[0]
    if not probe.whole.headed:
        return None
    others = [c for c in probe.free if c not in usual and not _NEVER.search(spaced(c))]
    times = {column: peek_times(probe.table, column) for column in usual + others}
    real = _holding_times(probe, times, usual)
    own = [c for c in real if not (probe.describes(c, "user") or probe.describes(c, "item"))]
    likely = [column for column in own if not _LATER.search(spaced(column))]

    if named := [column for column in (own if likely else real) if column in usual]:
        return _finest(named[0], likely, times)
    if not likely and (usual or not real):  # Small numbers give an order.
        return usual[0] if usual else _unreadable(probe, others)
    if len(likely) == 1 and _DATE_NAME.search(spaced(likely[0])):
        return likely[0]
    if not own:
        _ask(probe, real, "each user or item has only one time in")
    return _only(probe, list(dict.fromkeys(_finest(c, likely, times) for c in own)) or real)


def _holding_times(probe: Probe, times: dict[str, np.ndarray], usual: list[str]) -> list[str]:
    """Returns the columns that hold times. Under an unusual name, nearly every cell must."""
    read = {column: int((time != NO_TIME).sum()) for column, time in times.items()}

    def holds(column: str) -> bool:
        mostly = read[column] > max(0.9 * probe.filled(column), 0.5) * len(probe.table)
        # A partition's date, or that of the export, is the same in every row.
        varies = len(probe.values(column)) > 1 or _DATE_NAME.search(spaced(column))
        return mostly and bool(varies or probe.asked.settled)

    found = [column for column in times if read[column] and (column in usual or holds(column))]
    return [column for column in found if 2 * read[column] >= max(read[c] for c in found)]


def _unreadable(probe: Probe, columns: list[str]) -> str | None:
    """Chooses among small numbers with the name of a time, and dates that need a format."""
    first, columns = not probe.asked.settled, [c for c in columns if not _LATER.search(spaced(c))]
    named = [c for c in columns if _TIME_NAME.search(spaced(c)) and probe.share(c, r"\d\d|[2-9]")]
    sure = [column for column in named if _COUNT_NAME.search(spaced(column))]
    if sure := sure or [c for c in columns if first and probe.share(c, _WRITTEN) > 0.9]:
        return _only(probe, sure)
    named = [column for column in named if not SPAN_NAME.search(spaced(column))]
    if named and first:
        _ask(probe, named, "there are no dates, but perhaps times in")
    return _only(probe, named) if named else None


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
