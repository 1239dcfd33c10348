"""Turns one column of an item table into values that items can share."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo.io.cells import (
    NO,
    TEXT,
    YES,
    as_text,
    composed,
    flags,
    is_placeholder,
    matches,
    trim,
)
from hsrec_geo.io.names import spaced
from hsrec_geo.io.numbers import parse_numbers

_BINS = 8
_MOSTLY = 0.9
_LEAST_SHARED = 0.1  # Of a column's values, the share that must occur on more than one item.
_MOST_WORDS = 8
_LEAST_LOOSE = 0.25
_LIST_LITERAL = r"^\[.*\]$"
_DATE = r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ]\w+[-/. ]\d{4}|\pL+ \d\d?, \d{4})\b"
_CODE_NAME = re.compile(
    r"(\b|_|(?-i:(?<=[a-z])(?=[A-Z])))(ids?|code|key|no|zip|ean|upc|gtin|isbn|barcode)$",
    re.IGNORECASE,
)
_CATEGORY_NAME = re.compile(
    "(brand|category|categorie|genre|author|artist|director|actor|department|aisle|vendor|tag)s?",
    re.IGNORECASE,
)
_LIST_NAME = re.compile(r"\b(tags|genres|categories|keywords|labels|topics|subjects|collections)$")
_DESCRIPTION_NAME = re.compile(
    r"((product|prod|item|short|long|full|detail) )?"
    r"(desc(ription)?|body html|summary|plot|overview|synopsis|abstract)( html| text)?"
)
_BULLETS_NAME = re.compile(r"\b(features?|bullets?( points)?|highlights|tagline)$")
_PICTURE_NAME = re.compile(r"image|img|photo|picture|thumb|poster|\b(url|link|permalink)s?$")
_ADDRESS = r"^(https?:)?//|^/\S+$|^www\."
_PICTURE = r"\.(jpe?g|png|gif|webp|avif|svg|tiff?)(\?\S*)?$"
_HTML = r"</(p|div|li|span|b|strong)>|<br ?/?>"
_FULL_NAME = r"^(?-i:\p{Lu})\S*( \S+){1,3}$"
# These commas belong to a name. While cells are split, another character stands in for them.
_INNER_COMMA, _STAND_IN = r"\\,()|,( (?:Jr|Sr|Inc|Ltd|LLC|PhD)\b)", "\x1f"


@dataclass(frozen=True)
class Values:
    """The values of a column: none, one or several for each row.

    Attributes:
        row: The row that each value is in.
        text: The values.
    """

    row: np.ndarray
    text: pa.Array

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, keep: np.ndarray) -> "Values":
        return Values(self.row[keep], self.text.filter(keep))

    @classmethod
    def of(cls, cells: pa.Array) -> "Values":
        """Collects the cells that are not empty, and the elements of those that are lists."""
        row = np.arange(len(cells))
        while isinstance(cells.type, pa.ListType | pa.LargeListType):
            row, cells = row[pc.list_parent_indices(cells).to_numpy()], cells.flatten()
        if pa.types.is_nested(cells.type) or pa.types.is_binary(cells.type):
            cells = pa.nulls(len(cells))
        text = trim(composed(as_text(cells)))
        return cls(row, text)[flags(text.is_valid())]

    def split(self, separator: str | None) -> "Values":
        """Parts cells such as ``Action|Comedy`` and ``['Action', 'Comedy']``."""
        text = self.text
        if separator == "[]":
            text = pc.replace_substring_regex(text, r"""^\[+['"]?|['"]?\]+$""", "")
            pattern = r"""['"]\]*, *\[*['"]""" if matches(self.text, "['\"]").any() else ","
        elif separator:
            pattern = "|".join(map(re.escape, separator.split("\n")))
            if "," in separator:
                text = pc.replace_substring_regex(text, _INNER_COMMA, _STAND_IN + r"\2")
        else:
            return self
        parts = Values.of(pc.split_pattern_regex(text, pattern))
        return Values(self.row[parts.row], pc.replace_substring(parts.text, _STAND_IN, ","))


def count_values(values: Values, long: int) -> np.ndarray:
    """Returns how many values each row may split into. Cells of up to ``long`` bytes count as 1."""
    is_long = flags(pc.greater(pc.binary_length(values.text), long))
    counts = np.ones(len(values))
    for mark in "|>;,":
        counts[is_long] += pc.count_substring(values.text.filter(is_long), mark).to_numpy()
    return np.bincount(values.row, counts)


def is_description(name: str) -> bool:
    """Whether a column is called a description, or the like."""
    return bool(_DESCRIPTION_NAME.fullmatch(spaced(name)))


def is_prose(cells: Values, name: str) -> bool:
    """Whether a column holds HTML or sentences. Under a name that says so, a few words will do."""
    if not len(cells):
        return False
    if matches(cells.text, _HTML).mean() > 0.5:
        return True
    words = np.median(pc.count_substring(cells.text, " ").to_numpy())
    if is_description(name):
        return bool(words >= 2)
    return bool(words >= _MOST_WORDS and matches(cells.text, r"\pL[.!?]$").mean() > 0.5)


def find_separator(values: Values, name: str) -> str | None:
    """Returns what parts the values within a cell, if anything does: a mark on each line."""
    if len(values) and matches(values.text, _LIST_LITERAL).mean() > _MOSTLY:
        return "[]"
    marks = [mark for mark in ("|", " > ") if pc.match_substring(values.text, mark).true_count]
    if not marks and _is_numeric(values):
        return None
    # Paths may be listed with commas, but where bars part the values, a comma is one's own.
    if "|" not in marks:
        parts = values.split("\n".join(marks))
        marks += [mark for mark in ";," if _is_list(parts, mark, name)][:1]
    return "\n".join(marks) or None


def _is_list(values: Values, mark: str, name: str) -> bool:
    """Tells ``Action, Comedy`` and ``Ann Lee, Bo Ray`` from ``Lee, Ann`` and ``Acme, Inc.``."""
    cells = values.text.unique()
    parts = Values(np.arange(len(cells)), cells).split(mark)
    first, last = np.diff(parts.row, prepend=-1) != 0, np.diff(parts.row, append=-1) != 0
    if (first & last).all():
        return False
    listed = parts[~(first & last)].text
    # In a list, a value may stand first or last.
    loose = flags(pc.and_(pc.is_in(listed, parts[first].text), pc.is_in(listed, parts[last].text)))
    if loose.mean() >= _LEAST_LOOSE:
        return True
    several = cells.filter(pc.match_substring(cells, mark))
    if matches(several, r", [^,]* (&|and) |&#?\w+;").mean() > 0.5:  # As in "Food, Drink & Tobacco".
        return False
    return bool(_LIST_NAME.search(spaced(name)) or matches(listed, _FULL_NAME).mean() > 0.8)


def choose_use(name: str, values: Values, rows: int) -> str:
    """Returns ``facts``, ``bins``, ``flag``, ``text``, or ``left out`` with the reason."""
    if name.startswith("Unnamed: "):
        return "left out: no name"
    if not len(values):
        return "left out: no values"
    counts = pc.value_counts(values.text).field("counts").to_numpy()
    if len(counts) == 1 and len(values) >= rows > 1:
        return "left out: the same for all items"
    if _CATEGORY_NAME.fullmatch(name):
        return "facts"
    addresses = matches(values.text, _ADDRESS).mean() > 0.5 and _PICTURE_NAME.search(spaced(name))
    pictures = matches(values.text, _PICTURE).mean() > 0.5 or spaced(name).startswith("image ")
    if addresses or pictures:
        return "left out: images or links"
    coded = _CODE_NAME.search(name)
    if not coded and (matches(values.text, YES) | matches(values.text, NO)).all():
        return "flag"
    # Long whole numbers are bar codes and the like.
    if not coded and _is_numeric(values) and matches(values.text, r"^\d{10,}$").mean() < _MOSTLY:
        few = len(counts) <= _BINS and counts.max() > 1 and not matches(values.text, _DATE).any()
        return "facts" if few else "bins"
    if np.median(pc.count_substring(values.text, " ").to_numpy()) >= _MOST_WORDS:
        return "text"
    if counts[counts > 1].sum() < _LEAST_SHARED * len(values):
        described = is_description(name) or _BULLETS_NAME.search(spaced(name))
        return "text" if described else "left out: one-off values"
    return "facts"


def find_bins(values: Values) -> list[float]:
    """Returns round inner edges that give the bins about equal numbers of items."""
    numbers = _measure(values)
    numbers = numbers[~np.isnan(numbers)]
    bins = np.clip(len(numbers) // 2, 2, _BINS)
    edges = np.quantile(numbers, np.arange(1, bins) / bins, method="higher")
    rounded = {edge if edge.is_integer() else float(f"{edge:.3g}") for edge in edges.tolist()}
    return sorted(edge for edge in rounded if edge > numbers.min()) or [float(numbers.max())]


def to_bins(values: Values, edges: list[float]) -> Values:
    """Replaces each number by the name of its bin, and drops what is no number."""
    numbers = _measure(values)
    marks = [np.format_float_positional(edge, trim="-") for edge in edges]
    inner = (f"{low} to under {high}" for low, high in pairwise(marks))
    names = pa.array([f"under {marks[0]}", *inner, f"{marks[-1]} and over"], TEXT)
    binned = Values(values.row, names.take(np.searchsorted(edges, numbers, side="right")))
    return binned[~np.isnan(numbers)]


def to_flags(values: Values) -> Values:
    """Keeps the rows that say yes. Two items that both lack a feature share nothing."""
    rows = values.row[matches(values.text, YES)]
    return Values(rows, pa.repeat(pa.scalar("yes", TEXT), len(rows)))


def _measure(values: Values) -> np.ndarray:
    """Returns each value as a number, a date as its year, and anything else as NaN."""
    years = pc.struct_field(pc.extract_regex(values.text, r"(?P<year>\d{4})"), "year")
    return parse_numbers(pc.if_else(matches(values.text, _DATE), years, values.text))


def _is_numeric(values: Values) -> bool:
    numbers = _measure(values[~is_placeholder(values.text)])
    return len(numbers) > 0 and bool(np.isfinite(numbers).mean() >= _MOSTLY)
