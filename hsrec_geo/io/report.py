"""The record of what was left out of a user's data, and why."""

import logging
from dataclasses import dataclass, field
from typing import Any

logger = logging.getLogger(__name__)


@dataclass
class DropReport:
    """What was dropped or is in doubt. Each entry is also logged when it is made.

    Attributes:
        dropped: One ``{"what", "count", "why"}`` for each cause.
        notes: Doubts that cost no data, as sentences.
    """

    dropped: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __add__(self, other: "DropReport") -> "DropReport":
        return DropReport(self.dropped + other.dropped, self.notes + other.notes)

    def drop(self, count: int, what: str, why: str, *, asked: bool = False) -> None:
        """Records a loss, if there is one. It is a warning unless the user ``asked`` for it."""
        if count:
            self.dropped.append({"what": what, "count": int(count), "why": why})
            level = logging.INFO if asked else logging.WARNING
            logger.log(level, "Dropped %s (%s): %s", what, f"{count:,}", why)

    def note(self, message: str) -> None:
        """Records a doubt and warns of it."""
        self.notes.append(message)
        logger.warning("%s", message)
