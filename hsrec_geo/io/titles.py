"""Titles and descriptions of items, from a log or from an item table."""

import html
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo.io.attributes import Values
from hsrec_geo.io.cells import TEXT, flags, is_placeholder, trim
from hsrec_geo.io.names import ITEM_NOUNS, spaced
from hsrec_geo.io.probe import Probe

TEXT_LENGTH = 1_000
"""The most characters that are kept of an item's description."""

_NAME = re.compile(r"(?:^|(?P<of>\w+?) ?)(?P<what>title|name|desc(?:ription)?)$")
_ITEM = re.compile(f"(line)?({'|'.join(ITEM_NOUNS)}|prod)s?")
_LONGEST_TITLE = 200
_MARKUP = r"(?is)<(script|style)\b.*?</(script|style)>|<!--.*?-->|</?[a-z][^<>]*>|\\n"


def choose_title(probe: Probe) -> str | None:
    """Returns the column of a log that names its items. A review's title changes with each row."""
    found, item, rated = [], probe.roles["item"], "rating" in probe.roles
    for column in probe.free:
        if not (name := _NAME.search(spaced(column))) or probe.share(column, r"\pL") < 0.5:
            continue
        lengths = pc.utf8_length(probe.values(column)).to_numpy()
        items = np.unique(probe.codes(item)[probe.codes(column) >= 0])
        of_item = bool(name["of"] and _ITEM.fullmatch(name["of"]))
        # Variants may share a title. More items share the name of a brand or a category.
        least = 0.1 if of_item else 0.9 if name["of"] else 0.5
        varied = len(lengths) > max(least * len(items), not of_item)
        if np.median(lengths) > _LONGEST_TITLE or not varied:
            continue
        agreement = probe.agreement(column, item, least=3)
        if agreement > 0.5 or (np.isnan(agreement) and (of_item or not (name["of"] or rated))):
            found.append((not of_item, bool(name["of"]), name["what"].startswith("desc"), column))
    return min(found)[-1] if found else None


def commonest(item: pa.Array, title: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Returns items, and for each the title that most of its rows give; the later one at a tie."""
    rows = pa.table({"item": item, "title": title, "row": np.arange(len(item))}).drop_null()
    counts = rows.group_by(["item", "title"]).aggregate([("row", "count"), ("row", "max")])
    counts = counts.filter(~is_placeholder(counts["title"].combine_chunks()))
    counts = counts.sort_by([("row_count", "ascending"), ("row_max", "ascending")])
    best = counts.group_by("item", use_threads=False).aggregate([("title", "last")])
    return best["item"].combine_chunks(), best["title_last"].combine_chunks()


def join_texts(columns: list[Values], item: np.ndarray, size: int) -> pa.Array:
    """Joins the descriptions of each of ``size`` items into one plain text.

    Args:
        columns: The columns that hold descriptions.
        item: The number of the item in each row.
        size: The number of items.
    """
    parts: list[dict[str, None]] = [{} for _ in range(size)]
    for values in columns:
        bare = pc.replace_substring_regex(values.text, _MARKUP, " ")
        kept = flags(trim(bare).is_valid())
        for number, text in zip(item[values.row[kept]], bare.filter(kept).to_pylist(), strict=True):
            parts[number][" ".join(html.unescape(text).split())[:TEXT_LENGTH]] = None
    return trim(pa.array([" ".join(own)[:TEXT_LENGTH] for own in parts], TEXT))
