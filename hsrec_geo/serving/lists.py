"""Lists of ids as a caller gives them: one id, several, or a table."""

import logging
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from hsrec_geo.data import Records, Vocabulary
from hsrec_geo.errors import InputError
from hsrec_geo.io import DropReport
from hsrec_geo.io.cells import flags, sample, to_arrow, to_ids
from hsrec_geo.io.names import EVENTS, ITEMS, every_name, plain, recognise
from hsrec_geo.io.sources import is_table, read_table
from hsrec_geo.io.table import RawTable

logger = logging.getLogger(__name__)

Ids = str | int | Iterable[Any] | os.PathLike[str]
"""One id or several. Items may also come as a table, or as the `Path` of one."""

_FILE_NAME = re.compile(r"\.(csv|tsv|txt|parquet|jsonl?|xlsx|feather|gz|zip)$", re.IGNORECASE)


@dataclass(frozen=True)
class ItemList:
    """Items for every user, or each user's own.

    Attributes:
        item: ``[N]``, their numbers in the catalogue.
        user: ``[N]``, whose each entry is, if the list says. An entry without one is everyone's.
    """

    item: np.ndarray
    user: pa.Array | None = None

    def pairs(self, users: Vocabulary) -> tuple[np.ndarray, np.ndarray]:
        """The place among `users` and the item of each of their entries, sorted and distinct."""
        if self.user is None:
            return self.item[:0], self.item[:0]
        row = users.indices(self.user)
        own = (row >= 0) & ~np.isin(self.item, self.shared)
        return np.divmod(np.unique((row * 2**32 + self.item)[own]), 2**32)

    @cached_property
    def shared(self) -> np.ndarray:
        """The distinct items that are everyone's."""
        return np.unique(self.item if self.user is None else self.item[flags(self.user.is_null())])


def as_ids(ids: Any) -> list[str]:
    """The distinct ids as text, in the order given."""
    if isinstance(ids, str):
        return [ids]
    if type(ids) is list and all(type(id_) is str for id_ in ids):
        return list(dict.fromkeys(ids))
    if is_table(ids):
        raise InputError(f"expected one id or a list of ids, not a {type(ids).__name__}")
    cells = to_ids(ids)
    if cells.null_count:
        raise InputError("a list of ids holds an entry that is empty")
    return list(dict.fromkeys(cells.to_pylist()))


def item_numbers(corpus: Records, items: Ids) -> np.ndarray:
    """The numbers of these distinct items, all of which must be in the catalogue."""
    ids = _read(corpus, items)[0].unique()
    numbers = corpus.items.indices(ids)
    if (numbers < 0).any():
        raise InputError(
            f"unknown item {sample(ids.filter(numbers < 0))}:"
            f" the catalogue's ids look like {sample(corpus.items.array[:4], 3)}"
        )
    return numbers


def item_list(corpus: Records, items: Ids, where: str) -> ItemList:
    """Finds these items in the catalogue. Unknown ones are named in one warning."""
    ids, user = _read(corpus, items)
    numbers = corpus.items.indices(ids)
    warn_skipped(ids.filter(numbers < 0), f"items in {where}")
    return ItemList(numbers[numbers >= 0], None if user is None else user.filter(numbers >= 0))


def warn_skipped(ids: pa.Array | np.ndarray, what: str) -> None:
    """Names unknown ids in one warning, if there are any."""
    if len(ids):
        count = len(to_arrow(ids).unique())
        logger.warning("Skipped unknown %s (%s): %s", what, f"{count:,}", sample(ids, 10))


def _read(corpus: Records, items: Any) -> tuple[pa.Array, pa.Array | None]:
    """The items of a list or a table, and their users if it has any."""
    if isinstance(items, Mapping):
        raise InputError("give each user's own items as a table with the columns user and item")
    if not is_table(items):
        if isinstance(items, str) and items not in corpus.items and _names_a_file(items):
            raise InputError(f'"{items}" is no item. To read it as a file, pass Path("{items}")')
        return to_ids(as_ids(items)), None
    own = [name for name in corpus.schema.columns.values() if not name.isdecimal()]
    header = every_name(ITEMS, *own) | every_name(EVENTS)
    table = read_table(items, "the list of items", header, corpus.schema.encoding, DropReport())
    item, user = _columns(table, corpus)
    table = table.filter(flags(table.written_ids(item).is_valid()))
    return table.written_ids(item), None if user is None else corpus.users.spelled(table.ids(user))


def _names_a_file(text: str) -> bool:
    return bool(_FILE_NAME.search(text)) or os.path.isfile(text)  # noqa: PTH113, as any text may come


def _columns(table: RawTable, corpus: Records) -> tuple[str, str | None]:
    """The item column and any user column: by their names, or else by the ids that they hold."""

    def named(own: str | None, usual: tuple[str, ...]) -> str | None:
        return recognise(table.columns, (plain(own or ""), *usual)) if table.headed else None

    def holding(ids: Vocabulary, columns: list[str]) -> str | None:
        known = (c for c in columns if 2 * (ids.indices(table.text(c)) >= 0).sum() > len(table))
        return next(known, None)

    schema, (first, *rest) = corpus.schema, table.columns
    item = named(schema.item_column, ITEMS["item"])
    user = named(schema.user_column or schema.session_column, EVENTS["user"] + EVENTS["session"])
    if item is None:
        user = user or (holding(corpus.items, rest[:1]) and holding(corpus.users, [first]))
        others = [column for column in table.columns if column != user] or [first]
        item = holding(corpus.items, others) or others[0]
    elif user is None and item != first and holding(corpus.users, [first]):
        table.lacks("user column", f'If "{first}" holds users, call it "user". If not, drop it.')
    return item, None if user == item else user
