"""The server without its HTTP: a live model, and a queue for each kind of work."""

import asyncio
import logging
from collections.abc import Sequence
from typing import Any

from hsrec_geo.server.answers import Rows, batch_key
from hsrec_geo.server.lane import Lane
from hsrec_geo.server.live import LiveModel
from hsrec_geo.server.questions import Explain, Observe, Recommend, Similar
from hsrec_geo.store.journal import Call

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.5


class Service:
    """Each route has its own thread, so that neither explanations nor the disk hold up lists.

    Args:
        live: The model.
        room: How many requests may wait at each route.
    """

    def __init__(self, live: LiveModel, room: int) -> None:
        self.live = live
        self.lanes = {
            "/recommend": Lane(lambda batch: live.answers.recommend(batch), room),
            "/similar": Lane(lambda batch: [live.answers.similar(*batch)], room),
            "/explain": Lane(lambda batch: [live.answers.explain(*batch)], room),
            "/observe": Lane(self._record, room),
        }

    async def recommend(self, question: Recommend) -> Rows:
        return await self.lanes["/recommend"].ask(question, batch_key(question))

    async def similar(self, question: Similar) -> Rows:
        return await self.lanes["/similar"].ask(question, object())

    async def explain(self, question: Explain) -> Rows:
        return await self.lanes["/explain"].ask(question, object())

    async def observe(self, question: Observe) -> dict[str, Any]:
        return await self.lanes["/observe"].ask(question.call())

    async def watch(self) -> None:
        """Looks for a new model, until it is cancelled."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            try:
                await asyncio.to_thread(self.live.refresh)
            except Exception as error:
                logger.error("Could not read the folder: %r", error)

    def _record(self, calls: Sequence[Call]) -> list[dict[str, Any]]:
        self.live.record(calls)
        return [{} for _ in calls]
