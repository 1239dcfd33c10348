"""The newest whole model of a folder, with all the events of its journal."""

import logging
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import hsrec_geo
from hsrec_geo.errors import InputError
from hsrec_geo.server.access import Refused
from hsrec_geo.server.answers import Answers
from hsrec_geo.server.questions import Recommend
from hsrec_geo.store.journal import JOURNAL, Call, Journal, JournalError, has_journal
from hsrec_geo.store.manifest import MANIFEST

logger = logging.getLogger(__name__)


def load(folder: Path, **options: Any) -> Any:
    """The model that serves a folder. With torch it is the whole one, which can also explain."""
    if not find_spec("torch"):
        return hsrec_geo.Exported.load(folder)
    return hsrec_geo.Recommender.load(folder, **options)


class LiveModel:
    """Readers take `answers` once for each request, and so see one model.

    Args:
        folder: A model folder, or a link to one.
        **options: Those of `load`.

    Attributes:
        loads: How many models have served.
        problems: What is wrong at present with the ``model`` in the folder, and its ``journal``.
        on_switch: What to do once a new model serves.
    """

    def __init__(self, folder: Path, **options: Any) -> None:
        self.folder, self._options, self.loads = folder, options, 1
        self.problems: dict[str, str] = {}
        self._journal, self._writing = Journal(folder), threading.Lock()
        self.on_switch: Callable[[], None] = lambda: None
        self._failed: object = None
        self._unwritable = False
        self._manifest = self._read_manifest()
        self.answers = self._load()
        self._catch_up()

    def record(self, calls: Sequence[Call]) -> None:
        """Returns once these events are on the disk, and in every later answer."""
        try:
            with self._writing:
                self.answers.model.record(self._journal, calls)
        except JournalError as error:
            self._unwritable |= bool(calls)
            self._note("journal", str(error))
            raise Refused(503, "events cannot be stored now: see the server's log") from error
        if calls or not self._unwritable:  # A full disk can still be read.
            self._unwritable = False
            self._note("journal", None)

    def refresh(self) -> None:
        """Takes up a newly saved model, and the events of other servers on the same folder."""
        manifest = self._read_manifest()
        if manifest == self._manifest:
            self._note("model", None)
        elif (files := (manifest, self._list_files())) != self._failed:
            try:
                self._switch(manifest)
            except Exception as error:  # Whatever it is, the old model can go on.
                self._failed = None if isinstance(error, JournalError) else files
                self._note("model", f"The old model goes on serving: {error}")
        if has_journal(self.folder):  # A new one would keep the folder from being removed.
            self._catch_up()

    def close(self) -> None:
        """Leaves the journal in the folder that is now at the path."""
        self._catch_up()
        with self._writing:
            self._journal.close()

    def _switch(self, manifest: bytes | None) -> None:
        new = self._load()
        with self._writing:
            try:
                new.model.record(self._journal)
            except JournalError:
                if "journal" not in self.problems:  # In a read-only folder it always is.
                    raise
            # A further save may have erased events that this model lacks. Its turn comes next.
            if self._read_manifest() != manifest:
                return
            self.answers, self._manifest, self.loads = new, manifest, self.loads + 1
        self._note("model", None)
        logger.info("Serving the new model in %s", self.folder)
        self.on_switch()

    def _load(self) -> Answers:
        """A model that has answered once, so that no request waits for what it prepares."""
        answers = Answers(load(self.folder, **self._options))
        answers.model.warm_up()
        with suppress(InputError):
            answers.recommend([Recommend.read([("item", answers.data.items.ids([0])[0])])])
        return answers

    def _catch_up(self) -> None:
        with suppress(Refused):
            self.record([])

    def _note(self, part: str, problem: str | None) -> None:
        if problem is None:
            self.problems.pop(part, None)
        elif self.problems.get(part) != problem:
            self.problems[part] = problem
            logger.warning("%s", problem)

    def _read_manifest(self) -> bytes | None:
        with suppress(OSError):
            return (self.folder / MANIFEST).read_bytes()
        return None

    def _list_files(self) -> set[tuple[str, int]] | None:
        """Changes while a copy into the folder goes on."""
        with suppress(OSError), os.scandir(self.folder) as files:
            return {(x.name, x.stat().st_ctime_ns) for x in files if JOURNAL not in x.name}
        return None
