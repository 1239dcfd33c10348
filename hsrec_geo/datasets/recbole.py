"""Reads RecBole's atomic files."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo.data.parts import PARTS, Parts
from hsrec_geo.datasets.files import Files, Tables
from hsrec_geo.errors import InputError
from hsrec_geo.io import DropReport
from hsrec_geo.io.cells import TEXT, matches, sample
from hsrec_geo.io.names import EVENTS, ITEMS, every_name, plain, recognise
from hsrec_geo.io.numbers import read_numbers
from hsrec_geo.io.sources import read_table
from hsrec_geo.io.table import RawTable


class Sample(NamedTuple):
    """One row: whose it is, the items so far, and the next."""

    user: str
    history: tuple[str, ...]
    target: str


def fits(files: Files) -> bool:
    """Whether the files hold an atomic file of events."""
    return any(name.endswith(".inter") for name in files)


def read(files: Files, encoding: str | None) -> Tables:
    """Reads ``NAME.inter``, or ``NAME.train.inter`` and its kin, with the graph and the items."""
    inters = sorted(name.removesuffix(".inter") for name in files if name.endswith(".inter"))
    split = [name.removesuffix(".train") for name in inters if name.endswith(".train")]
    name, *others = split or inters
    if others:
        raise InputError(
            f"{files[f'{inters[0]}.inter'].parent} holds several .inter files ({sample(inters)}):"
            " give each data set a folder, and call the parts of a split NAME.train.inter,"
            " NAME.valid.inter and NAME.test.inter"
        )
    stems = {part: f"{name}.{part}" for part in PARTS} if split else {"train": name}
    paths = {
        part: files[f"{stem}.inter"] for part, stem in stems.items() if f"{stem}.inter" in files
    }
    report, item_file = DropReport(), files.get(f"{name}.item")
    tables = {part: _open(path, encoding, report) for part, path in paths.items()}
    sources = _from_lists(tables, report) or tables
    events = Parts(**sources) if split else sources["train"]
    items = None if item_file is None else _items(_open(item_file, encoding, report), report)
    return Tables(events, files.get(f"{name}.kg"), items, files.get(f"{name}.link"), report)


def _open(path: Path, encoding: str | None, report: DropReport) -> RawTable:
    return read_table(path, path.name, every_name(EVENTS) | every_name(ITEMS), encoding, report)


def _from_lists(tables: dict[str, RawTable], report: DropReport) -> dict[str, pa.Table] | None:
    """Returns the events of files that have an ``item_id_list``, and nothing for others."""
    first = tables["train"]
    listed = [c for c in first.columns if recognise(first.columns, (plain(c) + "list",))]
    item = recognise(listed, EVENTS["item"]) or next((c for c in listed if ":token" in c), None)
    if item is None:
        return None
    user = recognise(first.columns, EVENTS["user"] + EVENTS["session"]) or first.columns[0]
    names = [plain(user), plain(item) + "list", plain(item)]
    unused = [column for column in first.columns if plain(column) not in (*names, "label")]
    report.drop(
        len(unused), "columns", f"beside a list of items in {first.name} ({sample(unused)})"
    )
    samples = {part: _samples(table, names, report) for part, table in tables.items()}
    events = _to_events(samples, [user, item])
    if empty := [table.name for part, table in tables.items() if part not in events]:
        raise InputError(f"{empty[0]} has no usable row")
    return events


def _samples(table: RawTable, names: list[str], report: DropReport) -> list[Sample]:
    if label := recognise(table.columns, ("label",)):
        negative = read_numbers(table, label) <= 0
        report.drop(int(negative.sum()), "rows", f"label 0 in {table.name}", asked=True)
        table = table.filter(~negative)
    columns = [
        recognise(table.columns, (name,))
        or table.lacks(f"column {name}", "Add it, as in training.")
        for name in names
    ]
    users, lists, targets = (table.text(column).to_pylist() for column in columns)
    rows = [row for row in zip(users, lists, targets, strict=True) if row[0] and row[2]]
    report.drop(len(table) - len(rows), "rows", f"no user or no item in {table.name}")
    return [Sample(user, tuple((items or "").split()), target) for user, items, target in rows]


def _items(table: RawTable, report: DropReport) -> pa.Table:
    """Drops the types from the header, and turns sequences of tokens into lists."""
    columns = {}
    for field in table.columns:
        name, _, kind = field.partition(":")
        cells = table.column(field)
        if kind == "float_seq":
            report.drop(1, "columns", f'"{name}" of {table.name} holds vectors')
        elif kind == "token_seq" and plain(name) not in ITEMS["title"]:
            columns[name] = _tokens(cells)
        else:
            columns[name] = cells
    return pa.table(columns)


def _tokens(cells: pa.Array) -> pa.Array:
    """Splits at spaces, unless the tokens are quoted: ``'Skin Care', 'Face'``."""
    if matches(cells, r"""^(['"].*['"])?$""").all():
        return pc.split_pattern_regex(pc.utf8_trim(cells, "'\""), r"""['"], ['"]""")
    return pc.split_pattern(cells, " ")


def _to_events(parts: Mapping[str, list[Sample]], columns: list[str]) -> dict[str, pa.Table]:
    """Returns the events of each part, such that every target follows its own history.

    A row that goes on from its user's sequence adds only its target. Any other starts a sequence
    under an id of its own, such as ``7#2``. So does a second held-out row of one user, as a part's
    targets are all predicted from one history.

    Args:
        parts: The rows of ``train``, and then of any of ``valid`` and ``test``.
        columns: The names for the user and the item.

    Returns:
        Those parts and perhaps ``history``: what precedes a held-out target without being in
        another part. It must not be learned, as it may hold the targets of other rows.
    """
    # Lists are cut to one length, so a shorter one is a whole history.
    longest = max((len(row.history) for rows in parts.values() for row in rows), default=0) or 1
    events: dict[str, list[tuple[str, str]]] = defaultdict(list)
    started: Counter[str] = Counter()
    ends: dict[tuple[str, tuple[str, ...]], str] = {}
    for part, samples in parts.items():
        grown = ends if part == "train" else {}
        for user, history, target in sorted(samples, key=lambda sample: len(sample.history)):
            if (name := ends.pop((user, history), None)) is None:
                started[user] += 1
                name = user if started[user] == 1 else f"{user}#{started[user]}"
                events[part if part == "train" else "history"] += [(name, i) for i in history]
            events[part].append((name, target))
            grown[user, (*history, target)[-longest:]] = name
        ends |= grown
    return {
        part: pa.table([pa.array(ids, TEXT) for ids in zip(*rows, strict=True)], columns)
        for part, rows in events.items()
        if rows
    }
