"""Reads RecBole's atomic files."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo import limits
from hsrec_geo.data import Parts
from hsrec_geo.datasets.files import Files, lines, scan
from hsrec_geo.datasets.tables import Tables
from hsrec_geo.errors import InputError
from hsrec_geo.io import Report
from hsrec_geo.io.cells import matches, sample
from hsrec_geo.io.names import ITEMS, plain


def read_recbole(files: Files) -> Tables | None:
    """Reads ``NAME.inter``, or ``NAME.train.inter`` and its kin, with the graph and the items."""
    inters = sorted(name.removesuffix(".inter") for name in files if name.endswith(".inter"))
    if not inters:
        return None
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
    items = None if item_file is None else _items(item_file, report)
    return Tables(events, files.get(f"{name}.kg"), items, files.get(f"{name}.link"), report)


def _items(path: Path, report: Report) -> pa.Table:
    """Drops the types from the header, and turns sequences of tokens into lists."""
    _, header = next(lines(path), (1, ""))
    limits.COLUMNS.check(header.count("\t") + 1, path)
    table, columns = scan(path, header.split("\t"), headed=True), {}
    for field in table.column_names:
        name, _, kind = field.partition(":")
        cells = table[field].combine_chunks()
        if kind == "float_seq":
            report.drop(1, "columns", f'"{name}" of {path} holds vectors')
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
