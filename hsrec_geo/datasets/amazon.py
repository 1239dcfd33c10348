"""Reads a category of Amazon's reviews of 2014 or 2018, with its metadata or with Freebase."""

import ast
import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from hsrec_geo import limits
from hsrec_geo.datasets.files import Files, Tables, among, attribute_triples, lines, scan
from hsrec_geo.errors import InputError
from hsrec_geo.io import DropReport
from hsrec_geo.io.cells import TEXT, sample
from hsrec_geo.io.streams import arrow_copy, blocks, reading

# The files that hold a category's events, best first. The last two names are too plain to tell
# anything, unless the category's metadata lies beside them.
_EVENTS = (
    "reviews_{}_5.json",
    "{}_5.json",
    "ratings_{}.csv",
    "reviews_{}.json",
    "{}.csv",
    "{}.json",
)
_CATEGORY = re.compile(r"(?:reviews_|meta_)(\w+?)(?:_5)?\.json|(\w+)_5\.json|ratings_(\w+)\.csv")
_REVIEW = {"reviewerID": TEXT, "asin": TEXT, "overall": pa.float64(), "unixReviewTime": pa.int64()}
_COLUMNS = ["user", "item", "rating", "timestamp"]
_ASIN = re.compile(r"""["']asin["']:\s*["']([^"']+)""")
FREEBASE_FILES = ("link.kg", "hop1.kg", "relation.kg")
EXTRA_FILE = "extra.kg"


def fits(files: Files) -> bool:
    """Whether the files hold the events of a category."""
    return bool(_event_files(files))


def read(files: Files, _encoding: str | None) -> Tables:
    """Reads the events, and a graph: from Freebase if its files are there, or else the metadata."""
    found = _event_files(files)
    (category, path), *others = found.items()
    if others:
        raise InputError(
            f"{path.parent} holds several categories ({sample(found)}): name one, as in"
            f" amazon-2014/{category} or amazon-2018/{category}, and give the folder as root=."
            f' If they are the parts of one table, name them as "{path.parent / "*"}"'
        )

    events, report = _events(path), DropReport()
    if "link.kg" in files:
        events, kg, links = _read_freebase(files, events, report)
        return Tables(events, kg, None, links, report)
    if (metadata := files.get(f"meta_{category}.json")) is None:
        return Tables(events)
    products = list(_products(metadata, set(events["item"].unique().to_pylist())))
    if not products:
        raise InputError(f"{metadata} describes no item of {path}: are they of one edition?")
    titles = [(product["asin"], html.unescape(product.get("title") or "")) for product in products]
    items = pa.table(list(zip(*titles, strict=True)), ["item", "title"])
    return Tables(events, attribute_triples(f for p in products for f in _facts(p)), items)


def _event_files(files: Files) -> Files:
    """The file of each category's events."""
    categories = {"".join(name.groups("")) for name in map(_CATEGORY.fullmatch, files) if name}
    return {
        category: files[names[0]]
        for category in sorted(categories)
        if (names := [name for form in _EVENTS if (name := form.format(category)) in files])
    }


def _events(path: Path) -> pa.Table:
    if ".csv" in path.suffixes:
        # The edition of 2018 puts the item first.
        order = _COLUMNS if path.name.startswith("ratings_") else ["item", "user", *_COLUMNS[2:]]
        return scan(path, order, delimiter=",")
    # The texts of the reviews are most of the file, and are never held.
    only = pyarrow.json.ParseOptions(pa.schema(_REVIEW), unexpected_field_behavior="ignore")
    whole = pyarrow.json.ReadOptions(block_size=limits.LINE_BYTES.most)
    with reading(path):
        reviews = pa.concat_tables(
            pyarrow.json.read_json(arrow_copy(block), whole, only) for block in blocks(path)
        )
    if not pc.count(reviews["asin"]).as_py():
        raise InputError(f"{path} holds no reviews: each line needs {', '.join(_REVIEW)}")
    return reviews.rename_columns(_COLUMNS)


def _products(path: Path, wanted: set[str]) -> Iterator[dict[str, Any]]:
    """Yields the wanted products. The others, which are most, are not even parsed."""
    for number, line in lines(path):
        if (ids := _ASIN.findall(line)) and wanted.isdisjoint(ids):
            continue
        product = _parse(line)
        if not isinstance(product, dict) or "asin" not in product:
            raise InputError(
                f'{path}, line {number}: "{line[:60]}" is not a product with an "asin".'
                " Use the file as it was published"
            )
        if product["asin"] in wanted:
            yield product


def _parse(line: str) -> Any:
    """Reads JSON, or the Python literals of 2014."""
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError):
            return parse(line)
    return None


def _facts(product: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    """Yields brand and categories. "Also bought" is left out, as it gives test purchases away."""
    yield product["asin"], "brand", html.unescape(product.get("brand") or "")
    for categories in product.get("categories") or [product.get("category") or []]:
        yield from ((product["asin"], "category", html.unescape(name)) for name in categories)


def _read_freebase(
    files: Files, events: pa.Table, report: DropReport
) -> tuple[pa.Table, pa.Table, pa.Table]:
    """Returns the events of the linked items, the triples that touch those items, and the links.

    The links are KB4Rec's, as RecBole's makers pack them. The triples are those of ``hop1.kg`` and
    ``extra.kg``. Only the relations that ``relation.kg`` lists count.
    """
    if missing := [name for name in FREEBASE_FILES if name not in files]:
        raise InputError(f"{files['link.kg']} needs {' and '.join(missing)} beside it")
    links = scan(files["link.kg"], ["item", "entity"])
    linked = events.filter(pc.is_in(events["item"], links["item"]))
    if not len(linked):
        raise InputError(
            f"{files['link.kg']} links no item with events. Its items are {sample(links['item'])},"
            f" but those of the events are {sample(events['item'])}"
        )
    report.drop(len(events) - len(linked), "events", "the item has no link", asked=True)
    links = links.filter(pc.is_in(links["item"], linked["item"].unique()))
    starts, ends = among("head", links["entity"]), among("tail", links["entity"])
    is_listed = among("relation", (line for _, line in lines(files["relation.kg"])))

    def wanted(rows: pa.Table) -> pa.Array:
        return pc.and_(is_listed(rows), pc.or_(starts(rows), ends(rows)))

    paths = [files[name] for name in ("hop1.kg", EXTRA_FILE) if name in files]
    triples = [scan(path, ["head", "relation", "tail"], wanted) for path in paths]
    return linked, pa.concat_tables(triples), links
