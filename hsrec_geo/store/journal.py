"""The events that a server has acknowledged and no saved model holds yet: SQLite, in the folder.

Each row has a random token. A model keeps the token of the last row that it has taken among its
receipts, and so knows where to go on, wherever it is saved or copied to.
"""

import json
import os
import secrets
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from hsrec_geo.errors import InputError

JOURNAL = "journal.sqlite"

_SCHEMA = """
CREATE TABLE IF NOT EXISTS entries (number INTEGER PRIMARY KEY, token INTEGER UNIQUE, entry TEXT)
"""
_INSERT = "INSERT OR IGNORE INTO entries (token, entry) VALUES (?, ?)"
_WAIT_SECONDS = 30

Holds = Callable[[int], bool]
"""Whether a model has taken the row with this token."""


class JournalError(InputError):
    """The journal cannot be read or written."""


class Event(NamedTuple):
    """One event. In the journal, its time is in Unix nanoseconds."""

    user: str
    item: str
    time: str | int | None = None
    type: str | None = None


Call = tuple[Sequence[Event], str | None]
"""The events of one request, and the key by which a retry is known."""


class Entry(NamedTuple):
    """A call, as the journal holds it.

    Attributes:
        events: All have a time, or none has.
        receipt: The digest of the request's key.
        since: The time of the newest logged event of the model that took them.
    """

    events: Sequence[Event]
    receipt: int | None
    since: int


class Unread(NamedTuple):
    """The end of a journal.

    Attributes:
        entries: Those that a model has not taken, oldest first.
        token: That of the last row, unless the model has it.
        known: Whether the model has taken any row at all.
    """

    entries: list[Entry]
    token: int | None
    known: bool


def has_journal(folder: Path) -> bool:
    """Whether a server has run on this folder."""
    return (folder / JOURNAL).exists()


class Journal:
    """A folder's journal, which its first use creates.

    Processes may share the file; threads must take turns with one of these. If the folder is
    replaced while this is open, the rows move on to the new one.
    """

    def __init__(self, folder: Path) -> None:
        self.path = folder / JOURNAL
        self._database: sqlite3.Connection | None = None
        self._file: os.stat_result | None = None

    def append(self, entries: Sequence[Entry]) -> None:
        """Returns once these are on the disk."""
        rows = [(secrets.randbits(63), json.dumps(entry)) for entry in entries]
        with self._transaction() as database:
            database.executemany(_INSERT, rows)

    def unread(self, holds: Holds) -> Unread:
        """What follows the last row that a model holds."""
        with self._transaction() as database:
            held, rows = _split(database, holds)
        texts = (json.loads(text) for _, text in rows if text)
        entries = [Entry([Event(*x) for x in events], *rest) for events, *rest in texts]
        return Unread(entries, rows[-1][0] if rows else None, held is not None)

    def erase(self, holds: Holds) -> None:
        """Overwrites the rows that a saved model holds. The last one's token stays."""
        with self._transaction() as database:
            held, _ = _split(database, holds)
            database.execute("DELETE FROM entries WHERE number < ?", [held])
            database.execute("UPDATE entries SET entry = NULL WHERE number = ?", [held])

    def close(self) -> None:
        if self._database is not None:
            self._database.close()
            self._database = None

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._current() as database:
                yield database
        except (sqlite3.Error, OSError) as error:
            damaged = type(error) is sqlite3.DatabaseError
            advice = ". Restore it, or move it away to go on without its events" * damaged
            raise JournalError(f"{self.path}: {error}{advice}") from error

    def _current(self) -> sqlite3.Connection:
        """The connection to the file that is now at `path`."""
        old = self._database
        with suppress(FileNotFoundError):
            if old and self._file and os.path.samestat(self._file, self.path.stat()):
                return old
        new = sqlite3.connect(self.path, _WAIT_SECONDS, check_same_thread=False)
        try:
            with new:
                new.execute("PRAGMA synchronous = EXTRA")
                new.execute("PRAGMA secure_delete = ON")
                new.execute(_SCHEMA)
                if old:
                    there = {token for (token,) in new.execute("SELECT token FROM entries")}
                    new.executemany(_INSERT, _split(old, there.__contains__)[1])
                # An empty first row tells the models that are loaded from now on from all others.
                if not new.execute("SELECT 1 FROM entries").fetchone():
                    new.execute(_INSERT, (secrets.randbits(63), None))
            self._file = self.path.stat()
        except BaseException:
            new.close()
            raise
        self.close()
        self._database = new
        return new


def _split(database: sqlite3.Connection, holds: Holds) -> tuple[int | None, list[tuple[int, str]]]:
    """The number of the last row that is held, and the token and text of each later one."""
    later: list[tuple[int, str]] = []
    with closing(database.execute("SELECT * FROM entries ORDER BY number DESC")) as rows:
        for number, token, text in rows:
            if holds(token):
                return number, later[::-1]
            later.append((token, text))
    return None, later[::-1]
