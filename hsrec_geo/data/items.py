"""Reads an ordinary item table as titles, availability and facts."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from hsrec_geo.data.names import ITEMS, every_name, recognise
from hsrec_geo.data.report import Report
from hsrec_geo.data.schema import Schema
from hsrec_geo.data.sources import Source, read_table
from hsrec_geo.data.triples import NO_TRIPLES


@dataclass(frozen=True)
class ItemTable:
    """What an item table says."""

    item: pa.Array
    title: pa.Array | None
    available: np.ndarray | None
    triples: pa.Table
    schema: Schema


def read_items(source: Source, schema: Schema, report: Report) -> ItemTable:
    """Reads an item table."""
    table = read_table(source, "the item table", every_name(ITEMS), schema.encoding, report)
    item = recognise(table.columns, ITEMS["item"]) or table.columns[0]
    title = recognise(table.columns, ITEMS["title"])
    return ItemTable(
        table.ids(item), table.text(title) if title else None, None, NO_TRIPLES, schema
    )
