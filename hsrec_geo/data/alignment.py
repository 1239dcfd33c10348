"""Decides which ids in a user's triples are items."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo import limits
from hsrec_geo.data.vocabulary import Vocabulary
from hsrec_geo.io.cells import TEXT, flags, matches, sample
from hsrec_geo.io.numbers import parse_numbers
from hsrec_geo.io.report import DropReport

_JOINS_ITEMS = re.compile(
    "also|similar|related|together|sequel|prequel|remake|spin.?off|follow|preced|variant"
    "|accessor|compatible|substitut|complement|replace",
    re.IGNORECASE,
)
_MEASURE = re.compile(
    r"(count|number|size|year|age|rank|score|price|followers|born|genre|category)(_?id)?$", re.I
)
# Fewer matches than this among a relation's tails are namesakes: the city and the film "Chicago".
_NAMESAKES = 0.1
_ENOUGH = 5


def is_number(ids: pa.Array) -> np.ndarray:
    """Marks the ids that are plain numbers, which unrelated id spaces share by accident."""
    return matches(ids, r"^\d{1,8}(\.0+)?$")


def linked_items(ids: pa.Array, links: pa.Table, items: Vocabulary) -> np.ndarray:
    """Returns the item that the links give each entity id (the first, if several), or -1."""
    item = items.indices(links["item"])
    link = pc.index_in(ids, links["entity"].combine_chunks().filter(item >= 0))
    return np.append(item[item >= 0], -1)[link.fill_null(-1).to_numpy()]


def align_by_links(
    triples: pa.Table, links: pa.Table, items: Vocabulary
) -> tuple[pa.Table, np.ndarray, np.ndarray]:
    """Returns the triples, and the item that each head and each tail is linked to, or -1.

    Items that share an entity, such as the editions of a book, each get a copy of its facts.
    """
    item = items.indices(links["item"])
    known = pa.table({"entity": links["entity"], "item": item}).filter(item >= 0)
    limits.COPIED_FACTS.check(_copies(triples, known["entity"]), "the graph, with these links,")
    for end in ("head", "tail"):
        linked = known.rename_columns([end, f"{end}_item"])
        triples = triples.join(linked, end, use_threads=False)
    head, tail = (triples[f"{end}_item"].fill_null(-1).to_numpy() for end in ("head", "tail"))

    # An item without a link may head facts under its own id, unless that could be an entity's.
    own = items.indices(triples["head"])
    usable = (head < 0) & ~np.isin(own, item)
    if is_number(links["entity"].combine_chunks()).any():
        usable &= ~is_number(triples["head"].combine_chunks())
    return triples.select(["head", "relation", "tail"]), np.where(usable, own, head), tail.copy()


def _copies(triples: pa.Table, linked: pa.ChunkedArray) -> float:
    """Counts the facts that are added because an entity is linked more than once."""
    counts = linked.value_counts()
    entity, count = counts.filter(pc.greater(counts.field("counts"), 1)).flatten()
    head, tail = (
        count.take(pc.index_in(triples[end], entity)).fill_null(1).to_numpy()
        for end in ("head", "tail")
    )
    return (head * tail - 1).sum(dtype=np.float64)


def align_by_id(
    triples: pa.Table, items: Vocabulary, item_relations: Collection[str], report: DropReport
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the item that each head and each tail is, or -1, where no link table says so.

    A head with an item's id is that item. A tail with one may be a namesake (director 7 is not
    film 7), so each relation is judged as a whole, and what stays in doubt is reported.

    Args:
        triples: The text columns ``head``, ``relation`` and ``tail``.
        items: The catalogue.
        item_relations: Relations already known to end at items.
        report: Takes the doubts.
    """
    head, tail = items.indices(triples["head"]), items.indices(triples["tail"])
    if (tail < 0).all():
        return head, tail
    heads, relations, tails = (triples[name].combine_chunks() for name in triples.column_names)
    encoded = relations.dictionary_encode()
    relation, names = encoded.indices.to_numpy(), encoded.dictionary.to_pylist()
    sizes = np.bincount(relation)
    anchored = np.bincount(relation, (head >= 0) | flags(pc.is_in(heads, tails))) > 0
    doubtful = np.flatnonzero(tail >= 0)
    for number, group in pd.Series(doubtful).groupby(relation[doubtful], sort=False):
        name, rows = names[number], group.to_numpy()
        shared = tails.take(rows)
        numbers = is_number(shared).all()
        joins = _JOINS_ITEMS.search(name) and not (numbers and _MEASURE.search(name))
        if name in item_relations or joins:
            continue
        if numbers and _beyond_chance(tails.filter(relation == number).unique(), items):
            continue
        # A relation whose heads lead nowhere can reach the catalogue only by its tails.
        are_items = (not anchored[number] and not _MEASURE.search(name)) or (
            not numbers and len(shared) >= _NAMESAKES * sizes[number]
        )
        if not are_items:
            tail[rows] = -1
        if numbers and not are_items:
            head[_about(tails.filter(relation == number).unique(), triples, items)] = -1
        if numbers or not are_items:
            report.note(
                f'Tails of "{name}" have the ids of items ({sample(shared)}), and were taken for'
                f" {'those items' if are_items else 'separate entities'}."
                " To settle which ids are items, give links="
            )
    return head, tail


def _beyond_chance(tails: pa.Array, items: Vocabulary) -> bool:
    """Whether far more numbers are items' ids than the gaps among those ids would allow."""
    numbers, ids = (parse_numbers(x.filter(is_number(x))) for x in (tails, items.array))
    low, high = numbers.min(), numbers.max()
    chance = np.count_nonzero((ids >= low) & (ids <= high)) / (high - low + 1)
    found = np.isin(numbers, ids)
    return bool(found.sum() >= _ENOUGH and chance < 0.5 and found.mean() > (1 + chance) / 2)


def _about(entities: pa.Array, triples: pa.Table, items: Vocabulary) -> np.ndarray:
    """Marks the facts of relations whose heads are just these entities, as directors' homes are."""
    names = []
    grouped = triples.group_by("relation").aggregate([("head", "distinct")])
    for name, heads in zip(grouped["relation"], grouped["head_distinct"], strict=True):
        among = pc.is_in(heads.values, entities).true_count
        same = among >= max(_ENOUGH, 0.9 * len(heads), 0.9 * len(entities))
        if same and (items.indices(heads.values) >= 0).sum() < 0.9 * max(len(heads), len(items)):
            names.append(name.as_py())
    return flags(pc.is_in(triples["relation"].combine_chunks(), pa.array(names, TEXT)))
