"""Puts events in order where there are no times, or only dates."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo.errors import InputError
from hsrec_geo.io.cells import by_value, codes, matches, to_arrow
from hsrec_geo.io.dates import NO_TIME
from hsrec_geo.io.names import EVENTS, SPAN_NAME, plain, spaced
from hsrec_geo.io.numbers import parse_numbers, read_numbers
from hsrec_geo.io.probe import ENOUGH, Probe
from hsrec_geo.io.table import RawTable
from hsrec_geo.io.times import CLOCK, DAY, are_days, peek_times

_NAME = re.compile(
    r"(\w+ )?(time ?frame|step|seq|sequence|ordinal)( \w+){0,2}"
    r"|((click|event|hit|view|action|session) )?(position|pos|index|idx|offset|elapsed)"
    r"( in \w+| ms)?"
    r"|(click|event|hit|view|action|order) (order|number|num|no|nr)"
)
_CLOCK_NAME = re.compile(r"time|clock|hour|zeit|heure|hora")
_ROW_ID_NAME = re.compile(r"(event|row|log|interaction|click)?id")
_MICROSECOND, _SESSION = 10**3, 10**11
_NEARLY_ALL = 0.98


def choose_sequence(probe: Probe) -> str | None:
    """Returns the column that orders the events of each session, or of each user's day."""
    chosen = probe.roles
    if not chosen.keys() & {"user", "session"} or ("time" in chosen and not _has_days(probe)):
        return None
    keys = [chosen[role] for role in ("user", "session", "time") if role in chosen]
    rows = pd.DataFrame({key: probe.codes(key) for key in keys})
    ids = chosen.get("order") or next((c for c in probe.named("order") if plain(c) != "order"), "")
    if ids:  # An order is one basket, so only its first line counts.
        order = pd.Series(probe.codes(ids))
        rows = rows[(order < 0) | ~order.duplicated()]
    rows = rows[rows.duplicated(keep=False)]
    if not len(rows):
        return None
    group = rows.groupby(keys).ngroup()
    for column in (column for column in probe.free if column != ids):
        name = spaced(column)
        hours = "time" in chosen and _CLOCK_NAME.search(name) and not SPAN_NAME.search(name)
        if hours and probe.share(column, CLOCK) > 0.9:
            return column
        if probe.filled(column) < 1 or probe.share(column, r"^\d{1,10}(\.\d+)?$") < 1:
            continue
        place = pd.Series(parse_numbers(probe.text(column)))
        if not probe.describes(column, "item") and _orders(name, place, group, chosen):
            return column
    return None


def _orders(name: str, numbers: pd.Series, group: pd.Series, chosen: dict[str, str]) -> bool:
    """Whether numbers tell apart the rows of each group, and are named or count like places."""
    place = numbers[group.index].groupby(group)
    if place.nunique().sum() < _NEARLY_ALL * len(group):
        return False
    if name in ("index", "idx") and numbers.is_unique and numbers.is_monotonic_increasing:
        return False  # These only number the rows.
    counts = ((place.min() <= 1) & (place.max() - place.min() == place.size() - 1)).mean() > 0.9
    if counts and (name == "order" or ("session" in chosen and len(group) >= ENOUGH)):
        return True
    # The place in a list of results is a position too, but neither rises nor falls with the rows.
    steady = not 0.1 < (place.diff().dropna() > 0).mean() < 0.9
    return bool(_NAME.fullmatch(name)) and (counts or steady or not re.search("pos|in?de?x", name))


def _has_days(probe: Probe) -> bool:
    return are_days(peek_times(probe.table, probe.roles["time"]))


def refine(table: RawTable, column: str, time: np.ndarray, ids: dict[str, pa.Array]) -> np.ndarray:
    """Adds to each date the time of day, or a microsecond for each place in the sequence.

    The sessions of one user on one day follow each other, by their numbers or else as they come.
    """
    text = table.text(column)
    if matches(text[:100], CLOCK).any():
        offset = by_value(text, _time_of_day, np.nan)
    else:
        offset = read_numbers(table, column, _places) * _MICROSECOND
        if {"user", "session"} <= ids.keys():
            session = to_arrow(ids["session"])
            number = parse_numbers(session) if matches(session, r"^\d+$").all() else codes(session)
            rank = pd.Series(number).groupby([codes(ids["user"]), time]).rank("dense")
            offset += (rank.to_numpy() - 1) * _SESSION % DAY
    if (outside := (offset < 0) | (offset >= DAY)).any():
        table.refuse(column, outside, "is no place within a day. See sequence_column=")
    return np.where(time == NO_TIME, time, time + np.rint(np.nan_to_num(offset)).astype(np.int64))


def _time_of_day(clocks: pa.Array) -> np.ndarray:
    read = pd.to_datetime(clocks.to_pandas(), format="mixed", errors="coerce")
    return (read - read.dt.normalize()).dt.total_seconds().to_numpy() * 10**9


def _places(text: pa.Array) -> np.ndarray:
    """Reads numbers, and ids such as ``#1042`` as theirs."""
    return parse_numbers(pc.replace_substring_regex(text, r"^[\pL#][\pL_-]*(\d+)$", r"\1"))


def in_sequence(table: RawTable, column: str, ids: dict[str, pa.Array]) -> np.ndarray:
    """Returns the rows in a new order: each session keeps its rows, and sorts them by place."""
    keys = [codes(ids[role]) for role in ("user", "session") if role in ids]
    rows = np.arange(len(table))
    rows[np.lexsort([rows, *keys])] = np.lexsort([read_numbers(table, column, _places), *keys])
    return rows


def check_order(probe: Probe) -> None:
    """Speaks up where nothing orders the events, though the table shows that something should."""
    chosen = probe.roles
    if "sequence" in chosen or probe.asked.sequence_column is not None:
        return
    if "time" not in chosen:
        _check_oldest_first(probe, chosen.get("user") or chosen["session"])
    elif "session" in chosen and "order" not in chosen and _has_days(probe):
        probe.whole.report.note(
            "The times are only dates, so a session's day is one basket. Name the column that"
            ' orders its events with sequence_column=, or go by the rows with time_column=""'
        )


def _check_oldest_first(probe: Probe, user: str) -> None:
    """Refuses rows whose order ids, or own ids, count down."""
    for column in probe.table.columns:
        named = plain(column) in EVENTS["order"] or _ROW_ID_NAME.fullmatch(plain(column))
        if not named or probe.share(column, r"^\D*\d+$") < 1:
            continue
        changes = probe.changes(_places(probe.text(column)), user)
        falls = (changes < 0).sum()
        if falls >= ENOUGH / 2 and falls > _NEARLY_ALL * (changes.abs() > 0).sum():
            raise InputError(
                f'{probe.whole.name} has no times, and "{column}" counts down, so the newest rows'
                f' seem to come first. Go by that column with sequence_column="{column}", or by'
                ' the order of the rows with sequence_column=""'
            )
