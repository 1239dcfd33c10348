"""A bounded queue before one thread, which answers like requests together."""

import asyncio
import time
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from hsrec_geo.errors import InputError
from hsrec_geo.server.access import Refused

MOST_BATCH = 128
PATIENCE_SECONDS = 5.0
"""A request that has waited longer is refused, as its client has probably given up."""

Work = Callable[[list[Any]], Sequence[Any]]
"""Answers each of some questions. If it raises `InputError`, it has changed nothing."""


class _Waiting(NamedTuple):
    question: Any
    deadline: float
    answer: asyncio.Future[Any]


class Lane:
    """No request waits for company: a batch is whatever came while the thread was busy.

    Args:
        work: What the thread does.
        room: How many requests may wait.
    """

    def __init__(self, work: Work, room: int) -> None:
        self._work, self._room, self.waiting = work, room, 0
        self._batches: dict[Hashable, list[_Waiting]] = {}
        self._thread = ThreadPoolExecutor(1)
        self._task: asyncio.Task[None] | None = None

    async def ask(self, question: Any, key: Hashable = None) -> Any:
        """The answer to a question, which may share a batch with others of the same key."""
        if self.waiting >= self._room:
            raise _overloaded()
        answer = asyncio.get_running_loop().create_future()
        waiting = _Waiting(question, time.monotonic() + PATIENCE_SECONDS, answer)
        self._batches.setdefault(key, []).append(waiting)
        self.waiting += 1
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._drain())
        return await answer

    async def _drain(self) -> None:
        while self._batches:
            batch = self._batches.pop(key := next(iter(self._batches)))
            if rest := batch[MOST_BATCH:]:
                self._batches[key], batch = rest, batch[:MOST_BATCH]
            self.waiting -= len(batch)
            now = time.monotonic()
            for late in (own for own in batch if own.deadline < now):
                _settle(late.answer, _overloaded())
            if batch := [own for own in batch if not own.answer.done()]:
                job = self._thread.submit(self._outcomes, [own.question for own in batch])
                for own, outcome in zip(batch, await asyncio.wrap_future(job), strict=True):
                    _settle(own.answer, outcome)

    def _outcomes(self, questions: list[Any]) -> list[Any]:
        """An answer or an error for each. Halving a batch keeps a bad question from the others."""
        try:
            return list(self._work(questions))
        except Exception as error:
            if isinstance(error, InputError) and (half := len(questions) // 2):
                return self._outcomes(questions[:half]) + self._outcomes(questions[half:])
            return [error] * len(questions)


def _settle(answer: asyncio.Future[Any], outcome: Any) -> None:
    if not answer.done():
        (answer.set_exception if isinstance(outcome, Exception) else answer.set_result)(outcome)


def _overloaded() -> Refused:
    return Refused(503, "the server is overloaded: try again shortly")
