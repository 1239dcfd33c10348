"""Rows of an item table that belong together: variants of a product, or revisions of an item."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo.io.attributes import Values
from hsrec_geo.io.cells import NO, YES, codes, flags, matches
from hsrec_geo.io.ids import bare
from hsrec_geo.io.names import ITEMS, qualified, ranked, spaced
from hsrec_geo.io.numbers import parse_numbers
from hsrec_geo.io.table import RawTable
from hsrec_geo.io.times import peek_times

_PARENT = re.compile(r"(post |product |item )?parent( (product|item))?( ?(id|sku|asin|code))?")
_PRODUCT = re.compile(r"(url )?(handle|slug)|(parent|product|style|(item )?group)( (id|code|no))?")
_VARIANT = re.compile(
    r"\b(size|colou?r|option ?\d*|variant( (id|name|title))?$|sku|warehouse|store|location|seller"
    r"|lang(uage)?|locale|region|country|currency|edition|format|attribute|key|property)\b"
)
_REVISED = re.compile(r"updat|modif|chang|version|revis|valid from|as of|snapshot|effective|export")
_CODE = re.compile(r"\b(id|code|no|size|sku|store|warehouse|seller|option ?\d*|value)\b")
_MAKER = re.compile(r"brand|vendor|manufacturer|maker|publisher")


def fill_from_parents(
    table: RawTable, id_: str, title: str | None
) -> tuple[RawTable, np.ndarray, np.ndarray]:
    """Fills the empty cells of variants from the row of their product.

    Returns:
        The table; the row that each row names as its parent, or else its own; and a mask of the
        rows whose parent is not in the table.
    """
    own = np.arange(len(table))
    for column in table.columns:
        if column != id_ and _PARENT.fullmatch(spaced(column)):
            named, row = _named_parents(table, column)
            parent = np.where(row < 0, own, row)
            orphans = named & (row < 0)
            if (parent != own).any() or spaced(column) == "parent":
                return _filled(table, parent, id_, partly=True), parent, orphans
    first = own if title is None else _titled_rows(table, id_, title)
    return _filled(table, first, id_, partly=False), own, np.zeros(len(table), bool)


def _named_parents(table: RawTable, column: str) -> tuple[np.ndarray, np.ndarray]:
    """Marks the rows that name a parent, by any of its ids, and finds its row, or -1."""
    names = bare(pc.replace_substring_regex(table.values(column), "^id:", ""))
    row = np.full(len(table), -1)
    others = [other for other in table.columns if other != column]
    for other in ranked(others, ITEMS["item"]) + qualified(others, ITEMS["item"]):
        found = pc.index_in(names, bare(table.values(other)), skip_nulls=True)
        row = np.where(row < 0, found.fill_null(-1).to_numpy(), row)
    return flags(pc.not_equal(names, "0")), row


def _titled_rows(table: RawTable, id_: str, title: str) -> np.ndarray:
    """Finds each row's product where only a product's first row has a title, as in Shopify."""
    own, titled = np.arange(len(table)), flags(table.values(title).is_valid())
    for column in [] if titled.all() else table.columns:
        if column in (id_, title) or not _PRODUCT.fullmatch(spaced(column)):
            continue
        product = codes(table.values(column))
        if (product >= 0).all() and len(np.unique(product[titled])) == titled.sum():
            row = np.full(len(table), -1)
            row[product[titled]] = own[titled]
            return np.where(row[product] < 0, own, row[product])
    return own


def _filled(table: RawTable, source: np.ndarray, id_: str, *, partly: bool) -> RawTable:
    """Copies cells from the source rows. Unless ``partly``, only where no variant has its own."""
    own = np.arange(len(table))
    if (source == own).all():
        return table
    ids = {id_, *ranked(table.columns, ITEMS["item"])}
    columns = []
    for name in table.columns:
        cells = table.column(name)
        empty = ~np.isin(own, Values.of(cells).row)
        copies = name not in ids and (partly or empty[source != own].all())
        columns.append(cells.take(np.where(empty, source, own)) if copies else cells)
    return replace(table, cells=pa.table(columns, table.columns))


def current_rows(
    table: RawTable, id_: str, item: pa.Array, title: str | None, single: list[str]
) -> np.ndarray:
    """Marks the rows that still hold: all of an item's, unless later ones revise the earlier.

    Rows that differ in a size or a store are variants. Rows that differ only in what an item may
    have several of, such as a genre, list those.

    Args:
        table: The item table.
        id_: Its column of ids.
        item: The id in each row.
        title: Its column of titles.
        single: Further columns in which an item can have only one value.
    """
    keep, key = np.ones(len(table), bool), codes(item)
    if key.max(initial=-1) + 1 == len(key):
        return keep
    text = {column: table.values(column) for column in table.columns if column != id_}
    cells = pd.DataFrame({column: codes(text[column]) for column in text}, range(len(key)))
    varied = _differences(cells, key).columns
    variants = [c for c in varied if _VARIANT.search(spaced(c)) and not _is_amount(text[c], c)]
    group = cells.groupby([key, *variants]).ngroup().to_numpy()
    differs = _differences(cells, group)
    changed = differs.columns.tolist()

    stamps = [column for column in changed if _REVISED.search(spaced(column))]
    dated = stamps + [c for c in changed if (peek_times(table, c) > 0).mean() > 0.9]
    naming = [column for column in changed if column == title or _MAKER.search(spaced(column))]
    amounts = [c for c in changed if c not in dated and (c in single or _is_amount(text[c], c))]
    revised = differs[naming + amounts].any(axis=1)
    lists = differs.drop(columns=dated + naming + amounts).any(axis=1)
    # Where most items have rows that differ in a word, as in a flavour, those are variants too.
    usual = not naming and lists.sum() > max(len(lists) / 2, 2)
    if not stamps and (usual or revised.sum() <= (lists & ~revised).sum()):
        return keep
    age = _age(table, dated[0]) if dated else np.arange(len(table))
    return age == pd.Series(age).groupby(group).transform("max").to_numpy()


def _differences(cells: pd.DataFrame, group: np.ndarray) -> pd.DataFrame:
    """Marks, by group, the columns in which its rows differ. Empty cells differ from none."""
    differs = cells.where(cells >= 0).groupby(group).nunique() > 1
    return differs.loc[:, differs.any()]


def _is_amount(text: pa.Array, column: str) -> bool:
    """Whether a column holds a price, a count or a flag, of which an item has one."""
    values = text.unique().drop_null()
    numeric = np.isfinite(parse_numbers(values)) | matches(values, f"{YES}|{NO}")
    return bool(numeric.all() and not _CODE.search(spaced(column)))


def _age(table: RawTable, column: str) -> np.ndarray:
    """Returns numbers that rise with a column's times or versions, or else with the rows."""
    if ((time := peek_times(table, column)) > 0).any():
        return time
    version = parse_numbers(table.values(column))
    return np.nan_to_num(version, nan=-1) if np.isfinite(version).any() else np.arange(len(table))
