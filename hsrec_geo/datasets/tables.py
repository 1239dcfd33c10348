"""What the reader of every format returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import pyarrow as pa

from hsrec_geo.data import Parts
from hsrec_geo.io import DropReport, Source
from hsrec_geo.io.triples import NO_TRIPLES

TABLES = ("kg", "items", "links")
"""Those beside the events."""


@dataclass(frozen=True)
class Tables:
    """A data set as the tables that ``Dataset.from_files`` takes.

    Attributes:
        events: Who did what, and when.
        kg: Facts as triples.
        items: An item table.
        links: Items, and the entities of ``kg`` that they are.
        report: What the reader left out or doubts.
    """

    events: Source | Parts
    kg: Source | None = None
    items: Source | None = None
    links: Source | None = None
    report: DropReport = field(default_factory=DropReport)


def attribute_triples(facts: Iterable[tuple[str, str, str]]) -> pa.Table:
    """Makes triples of items, relations and values, less the empty values and the repeats.

    A tail reads ``director:Ann Lee``, so that no value can pass for an item.
    """
    stripped = dict.fromkeys((item, relation, value.strip()) for item, relation, value in facts)
    rows = [
        {"head": item, "relation": relation, "tail": f"{relation}:{value}"}
        for item, relation, value in stripped
        if value
    ]
    return pa.Table.from_pylist(rows, NO_TRIPLES.schema)
