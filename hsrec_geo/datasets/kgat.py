"""Reads the folders of KGAT, whose layout many graph recommenders share."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa

from hsrec_geo.data.parts import PARTS, Parts
from hsrec_geo.datasets.files import Files, Tables, lines
from hsrec_geo.errors import InputError
from hsrec_geo.io import DropReport
from hsrec_geo.io.cells import map_distinct
from hsrec_geo.io.triples import read_triples

_NUMBERS = re.compile(r"\d{1,18}(?:\s+\d{1,18})*+", re.ASCII)  # As many digits as fit in int64.
# In yelp2018, no space parts the number from the id that is repeated after it.
_REMAPPED = re.compile(r"(\S+)\s+(\d{1,18})(?:\s.*|\1)?", re.ASCII)


def fits(files: Files) -> bool:
    """Whether the files hold a split as KGAT names it."""
    return {"train.txt", "test.txt"} <= files.keys()


def read(files: Files, _encoding: str | None) -> Tables:
    """Reads the split and the graph. Ids stay KGAT's numbers, with the original ones as titles."""
    parts = {p: _events(files[f"{p}.txt"]) for p in PARTS if f"{p}.txt" in files}
    report, items, kg, links = DropReport(), None, None, None
    titles = _original_ids(files.get("item_list.txt"))
    if titles:
        items = pa.table({"item": list(titles), "title": list(titles.values())})
    if path := files.get("kg_final.txt") or files.get("kg_final.txt.zip"):
        kg, names = read_triples(path, None, report), _original_ids(files.get("relation_list.txt"))
        relations = map_distinct(
            kg["relation"].combine_chunks(), lambda r: names.get(r, r).rpartition("/")[2]
        )
        kg = kg.set_column(1, "relation", relations)
        # The entities with the lowest numbers are the items.
        known = [part["item"].to_numpy() for part in parts.values()]
        numbers = np.unique(np.concatenate([*known, np.array(list(titles), np.int64)]))
        links = pa.table({"item": numbers, "entity": numbers})
    return Tables(Parts(**parts), kg, items, links, report)


def _events(path: Path) -> pa.Table:
    """Reads lines of a user and their items."""
    users: list[int] = []
    items: list[int] = []
    for number, line in lines(path):
        if not _NUMBERS.fullmatch(line):
            raise InputError(
                f'{path}, line {number}: "{line[:60]}" is not the numbers of a user and their'
                " items, as KGAT writes them. Read other tables with Dataset.from_splits"
            )
        user, *own = map(int, line.split())
        users += [user] * len(own)
        items += own
    if not items:
        raise InputError(f"{path} has no line with a user and their items")
    return pa.table({"user": np.array(users, np.int64), "item": np.array(items, np.int64)})


def _original_ids(path: Path | None) -> dict[str, str]:
    """Returns the ``org_id`` of each ``remap_id``."""
    names = {}
    for number, line in list(lines(path) if path else ())[1:]:
        if not (ids := _REMAPPED.fullmatch(line)):
            raise InputError(f'{path}, line {number}: "{line[:60]}" is not an id and its number')
        names[ids[2]] = ids[1]
    return names
