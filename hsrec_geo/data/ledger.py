"""What keeps a retry from doubling events, and an old log from bringing back a forgotten user."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from hsrec_geo.io import EventTable
from hsrec_geo.io.cells import to_arrow

MOST_RECEIPTS = 1_000_000


def digest(*parts: str) -> int:
    """64 bits that stand for some text, and from which it cannot be read."""
    text = "\0".join(part.removesuffix(".0") for part in parts)  # 7.0 is how pandas writes 7.
    hashed = hashlib.blake2b(text.encode(), digest_size=8, person=b"hsrec-geo")
    return int.from_bytes(hashed.digest(), signed=True)


def receipt_of(events: EventTable) -> int:
    """The digest of a table's rows, in their order."""
    columns = (events.user, events.item, events.kind, events.order)
    texts = (to_arrow(x).fill_null("").to_pylist() for x in columns if x is not None)
    return digest(*map("\t".join, texts))


@dataclass(frozen=True)
class Ledger:
    """Digests of the batches that were added, and of the users who were forgotten.

    Attributes:
        receipts: Those of the latest keys of `observe` and tables without times, oldest first.
        forgotten: By the digest of a user's id, where their new events begin: after the newest
            time of anyone's events or, without times, after so many rows of their own. By the
            digest of an id and an item, 0 for an observed event that a log has yet to bring.
    """

    receipts: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    forgotten: dict[int, int] = field(default_factory=dict)

    def holds(self, receipt: int) -> bool:
        """Whether this is among the receipts."""
        return receipt in self._sorted[self._sorted.searchsorted(receipt) :][:1]

    @cached_property
    def _sorted(self) -> np.ndarray:
        return np.sort(self.receipts)

    def with_receipts(self, receipts: Iterable[int]) -> Self:
        """Returns a ledger that also has these."""
        both = np.concatenate([self.receipts, np.fromiter(receipts, np.int64)])
        return replace(self, receipts=both[-MOST_RECEIPTS:])

    def forgetting(self, starts: dict[str, int], observed: Iterable[tuple[str, str]]) -> Self:
        """Returns a ledger that knows where these users' new events begin."""
        marks = {digest(user): start for user, start in starts.items()}
        marks |= {digest(*pair): 0 for pair in observed}
        return replace(self, forgotten=self.forgotten | marks)

    def start_of(self, user: str) -> int | None:
        """Where the new events of a forgotten user begin. None for anyone else."""
        return self.forgotten.get(digest(user))

    def rows_of_forgotten(self, events: EventTable) -> Iterable[tuple[str, np.ndarray, int]]:
        """Yields each forgotten user of a table, with their rows and their start."""
        if not self.forgotten or events.user is None:
            return
        user = events.user.dictionary_encode()
        ids, number = user.dictionary.to_pylist(), user.indices.to_numpy()
        starts = {n: s for n, id_ in enumerate(ids) if (s := self.start_of(id_)) is not None}
        rows = np.flatnonzero(np.isin(number, list(starts)))
        for n, own in pd.Series(rows).groupby(number[rows]):
            yield ids[n], own.to_numpy(), starts[n]

    def catching_up(self, events: EventTable) -> Self:
        """Moves each start past the logged times of events that were observed before it."""
        forgotten = dict(self.forgotten)
        for user, rows, start in self.rows_of_forgotten(events):
            assert events.time is not None
            rows = rows[events.time[rows] >= start]
            items = events.item.take(rows).to_pylist()
            for time, item in sorted(zip(events.time[rows].tolist(), items, strict=True)):
                if forgotten.pop(digest(user, item), None) is not None:
                    forgotten[digest(user)] = time + 1
        return replace(self, forgotten=forgotten)

    def to_tables(self) -> dict[str, pa.Table]:
        """Returns the tables that have rows."""
        marks = np.array(list(self.forgotten.items()), np.int64).reshape(-1, 2)
        tables = {
            "receipts": pa.table({"digest": self.receipts}),
            "forgotten": pa.table({"digest": marks[:, 0], "start": marks[:, 1]}),
        }
        return {name: table for name, table in tables.items() if len(table)}

    @classmethod
    def from_tables(cls, tables: dict[str, pa.Table]) -> Self:
        """Restores what :meth:`to_tables` returned."""
        marks = tables["forgotten"].to_pydict().values() if "forgotten" in tables else ()
        receipts = tables["receipts"]["digest"].to_numpy() if "receipts" in tables else ()
        return cls(forgotten=dict(zip(*marks, strict=True))).with_receipts(receipts)


def without_erased(events: EventTable, ledger: Ledger) -> EventTable:
    """Drops the dated events of forgotten users that are from before they were forgotten."""
    erased = np.zeros(len(events), bool)
    for _, rows, start in ledger.rows_of_forgotten(events):
        assert events.time is not None
        erased[rows] = events.time[rows] < start
    return events.without(erased, "their user was forgotten")
