"""Lists of ids as a caller gives them: one id, several, or a table."""

import logging
import os
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from hsrec_geo.data import Corpus
from hsrec_geo.errors import InputError
from hsrec_geo.io import Report
from hsrec_geo.io.cells import as_text, sample, to_arrow
from hsrec_geo.io.names import ITEMS, every_name, plain, recognise
from hsrec_geo.io.sources import read_table

logger = logging.getLogger(__name__)

Ids = str | int | Iterable[Any] | os.PathLike[str]
"""One id or several. Items may also come as a `Path` or a frame, of which one column is read."""


def is_table(value: object) -> bool:
    """Whether `value` is a table and not a list. A plain string is an id."""
    return isinstance(value, os.PathLike | pd.DataFrame | pa.Table)


def as_ids(ids: Any) -> list[str]:
    """The distinct ids as text, in the order given."""
    if is_table(ids):
        raise InputError(f"expected one id or a list of ids, not a {type(ids).__name__}")
    cells = to_arrow(ids if isinstance(ids, Iterable) else [ids])
    if cells.null_count or pa.types.is_nested(cells.type):
        raise InputError("a list of ids holds an entry that is empty, or is itself a list")
    return list(dict.fromkeys(as_text(cells).to_pylist()))


def item_numbers(corpus: Corpus, items: Ids) -> np.ndarray:
    """The numbers of these items, all of which must be in the catalogue."""
    ids = _item_ids(corpus, items)
    numbers = corpus.items.indices(ids)
    if (numbers < 0).any():
        raise InputError(
            f"unknown item {sample(np.array(ids)[numbers < 0])}:"
            f" the catalogue's ids look like {sample(corpus.items.array[:4], 3)}"
        )
    return numbers


def item_mask(corpus: Corpus, items: Ids, where: str) -> np.ndarray:
    """Marks these items in the catalogue. Unknown ones are named in one warning."""
    ids = _item_ids(corpus, items)
    numbers = corpus.items.indices(ids)
    warn_skipped(np.array(ids)[numbers < 0], f"items in {where}")
    mask = np.zeros(len(corpus.items), bool)
    mask[numbers[numbers >= 0]] = True
    return mask


def warn_skipped(ids: pa.Array | np.ndarray, what: str) -> None:
    """Names unknown ids in one warning, if there are any."""
    if len(ids):
        count = len(to_arrow(ids).unique())
        logger.warning("Skipped unknown %s (%s): %s", what, f"{count:,}", sample(ids, 10))


def _item_ids(corpus: Corpus, items: Any) -> list[str]:
    if not is_table(items):
        return as_ids(items)
    own = corpus.schema.item_column
    header = every_name(ITEMS, own if own and not own.isdecimal() else None)
    table = read_table(items, "the list of items", header, corpus.schema.encoding, Report())
    column = recognise(table.columns, (plain(own or ""), *ITEMS["item"])) if table.headed else None
    return as_ids(table.ids(column or table.columns[0]).drop_null())
