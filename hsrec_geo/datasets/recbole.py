"""Reads RecBole's atomic files."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo.data.parts import PARTS, Parts
from hsrec_geo.datasets.files import Files
from hsrec_geo.datasets.sequences import Sample, to_events
from hsrec_geo.datasets.tables import Tables
from hsrec_geo.errors import InputError
from hsrec_geo.io import DropReport
from hsrec_geo.io.cells import matches, sample
from hsrec_geo.io.names import EVENTS, ITEMS, every_name, plain, recognise
from hsrec_geo.io.numbers import read_numbers
from hsrec_geo.io.sources import read_table
from hsrec_geo.io.table import RawTable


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
    events = to_events(samples, [user, item])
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
