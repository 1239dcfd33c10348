"""Reads RecBole's atomic files."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo.data import Parts
from hsrec_geo.datasets.files import Files
from hsrec_geo.datasets.tables import Tables
from hsrec_geo.errors import InputError
from hsrec_geo.io import Report
from hsrec_geo.io.cells import matches, sample
from hsrec_geo.io.names import EVENTS, ITEMS, every_name, plain
from hsrec_geo.io.sources import read_table
from hsrec_geo.io.table import Table


def is_recbole(files: Files) -> bool:
    """Whether the files hold an atomic file of events."""
    return any(name.endswith(".inter") for name in files)


def read_recbole(files: Files, encoding: str | None) -> Tables:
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
    events: Path | Parts
    if split:
        valid, test = (files.get(f"{name}.{part}.inter") for part in ("valid", "test"))
        events = Parts(files[f"{name}.train.inter"], valid, test)
    else:
        events = files[f"{name}.inter"]
    report, item_file = Report(), files.get(f"{name}.item")
    items = None if item_file is None else _items(_open(item_file, encoding, report), report)
    return Tables(events, files.get(f"{name}.kg"), items, files.get(f"{name}.link"), report)


def _open(path: Path, encoding: str | None, report: Report) -> Table:
    return read_table(path, path.name, every_name(EVENTS) | every_name(ITEMS), encoding, report)


def _items(table: Table, report: Report) -> pa.Table:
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
