"""Events that come split already, into files for training, validation and test."""

import os
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from hsrec_geo.data.base import CorpusBase
from hsrec_geo.data.events import groups
from hsrec_geo.errors import InputError
from hsrec_geo.filenames import user_path
from hsrec_geo.io.cells import TEXT, to_arrow
from hsrec_geo.io.events import EventTable, read_events
from hsrec_geo.io.probe import Catalogue
from hsrec_geo.io.records import read_stamped
from hsrec_geo.io.report import DropReport
from hsrec_geo.io.schema import Schema
from hsrec_geo.io.sources import Source
from hsrec_geo.io.table import RawTable

TRAIN, VALID, TEST, REST = range(4)
"""The values of an event's ``part``. The rest is history, but neither learned nor predicted."""

PARTS = "train", "valid", "test"

EXPORT, EXPORT_FORMAT = "export.json", "hsrec-geo export 1"
"""The name and the format of the file that describes an exported split."""

_HISTORY = REST + 1
_IGNORE_TIMES = 'go by the order of the rows with time_column=""'


class Parts(NamedTuple):
    """The tables of a given split. `history` is like the rest, but precedes what is held out."""

    train: Source
    valid: Source | None = None
    test: Source | None = None
    rest: Source | None = None
    history: Source | None = None

    def with_rest(self) -> "Parts":
        """Adds ``rest.csv``, if these are the other tables of an exported split that has one."""
        names = ("train.csv", "valid.csv", "test.csv")
        paths = [user_path(part) for part in self[:REST] if isinstance(part, str | os.PathLike)]
        if not paths or paths != [paths[0].with_name(name) for name in names]:
            return self
        about = read_stamped(paths[0].with_name(EXPORT), EXPORT_FORMAT)
        return self._replace(rest=paths[0].with_name("rest.csv")) if about.get("rest") else self

    def name(self, part: int) -> str:
        """What messages call one of the tables."""
        if isinstance(source := self[part], RawTable):
            return source.name
        is_path = isinstance(source, str | os.PathLike)
        return str(source) if is_path else f"the {self._fields[part]} table"


def read_parts(parts: Parts, schema: Schema, catalogue: Catalogue | None = None) -> EventTable:
    """Reads the tables as one, each event marked with its part. The first settles the schema."""
    parts, first = parts.with_rest(), read_events(parts.train, schema, catalogue)
    tables = {TRAIN: first}
    for part in (_HISTORY, VALID, TEST, REST):
        if (source := parts[part]) is not None:
            tables[part] = read_events(source, first.schema)
            _check_like(first, tables[part], parts.name(TRAIN), parts.name(part))

    def column(events: EventTable, name: str) -> Any:
        if (values := getattr(events, name)) is not None:
            return to_arrow(values) if isinstance(values, pa.Array) else values
        return np.full(len(events), np.nan) if name == "rating" else pa.nulls(len(events), TEXT)

    joined: dict[str, Any] = {}
    for name, values in vars(first).items():
        if isinstance(values, np.ndarray):
            joined[name] = np.concatenate([column(events, name) for events in tables.values()])
        elif isinstance(values, pa.Array):
            joined[name] = to_arrow(pa.chunked_array(column(e, name) for e in tables.values()))
    labels = np.minimum(list(tables), REST).astype(np.int8)
    return replace(
        first,
        **joined,
        part=np.repeat(labels, [len(events) for events in tables.values()]),
        report=sum((events.report for events in tables.values()), DropReport()),
    )


def _check_like(first: EventTable, later: EventTable, first_name: str, name: str) -> None:
    if not len(later):
        causes = "".join(f", {loss['why']} ({loss['count']:,})" for loss in later.report.dropped)
        raise InputError(f"{name} has no usable event{causes}: mend it, or leave it out")
    for field, role in {"user": "user", "time": "time", "kind": "type"}.items():
        if getattr(first, field) is not None and getattr(later, field) is None:
            raise InputError(f"{name} has no {role} column, but {first_name} has: add one")


def check_parts(parts: Parts, corpus: CorpusBase, report: DropReport) -> None:
    """Refuses a split that would let a model see a user's future, and reports lesser doubts."""
    events, users, items = corpus.interactions, corpus.users, corpus.items
    if events.part is None:  # The parts were added to other events.
        return
    counted = events.part.numpy() != REST
    part, events = events.part.numpy()[counted], events.select(counted)
    user, item = events.user.numpy(), events.item.numpy()
    if len(back := np.flatnonzero((np.diff(user) == 0) & (np.diff(part) < 0))):
        at = back[0]
        raise InputError(
            f'user "{users.ids(user[at])}" has item "{items.ids(item[at])}" in'
            f' {parts.name(part[at])} before item "{items.ids(item[at + 1])}" in'
            f" {parts.name(part[at + 1])}, so a model would see the future"
            f" (users like this: {len(np.unique(user[back])):,})."
            f" Split each user's events by time, or {_IGNORE_TIMES}"
        )

    keys = [user, item, events.kind.numpy()]
    group = groups(*keys, events.time.numpy()) if corpus.timed else groups(*keys)
    first_part = part[np.unique(group, return_index=True)[1]][group]
    if len(again := np.flatnonzero(part > first_part)):
        at = again[0]
        overlap = (
            f'user "{users.ids(user[at])}" has item "{items.ids(item[at])}" in both'
            f" {parts.name(first_part[at])} and {parts.name(part[at])}"
        )
        if corpus.timed:
            raise InputError(
                f"{overlap}, at the same time (events like this: {len(again):,})."
                f" Keep each event in one table or, if these are true repeats, {_IGNORE_TIMES}"
            )
        report.note(f"Held-out events that are repeats, or else leaks ({len(again):,}): {overlap}")
