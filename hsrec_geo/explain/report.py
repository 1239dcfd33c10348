"""What ``explain`` returns: explained items, beside the history that led to them."""

from dataclasses import dataclass
from datetime import datetime
from math import fsum
from typing import Any

from hsrec_geo.explain.path import AttendedPath, Node, ScoredPath
from hsrec_geo.explain.text import explanation_text, history_text, report_text

# A contribution below this would be printed as zero.
NEGLIGIBLE = 0.005


@dataclass(frozen=True)
class Explanation:
    """An item's score, split into parts that add up to it: its paths, a repeat and the sequence.

    Args:
        item: The item.
        score: Its whole score.
        paths: Every path that changed the score, up or down. They are kept largest first.
        repeat: What it gains or loses for having been chosen before.
    """

    item: Node
    score: float
    paths: tuple[ScoredPath, ...] = ()
    repeat: float = 0.0

    def __post_init__(self) -> None:
        ordered = sorted(self.paths, key=lambda path: -path.contribution)
        object.__setattr__(self, "paths", tuple(ordered))

    @property
    def from_paths(self) -> float:
        """The part of the score that came from paths."""
        return fsum(path.contribution for path in self.paths)

    @property
    def sequence(self) -> float:
        """The remainder of the score, which came from the sequence model."""
        return self.score - self.from_paths - self.repeat

    @property
    def helpful_paths(self) -> tuple[ScoredPath, ...]:
        """The paths that raised the score visibly, largest first."""
        return tuple(path for path in self.paths if path.contribution >= NEGLIGIBLE)

    @property
    def repeat_helped(self) -> bool:
        """Whether having been chosen before raised the score visibly."""
        return self.repeat >= NEGLIGIBLE

    def to_dict(self) -> dict[str, Any]:
        return {
            "item": self.item.id,
            "title": self.item.label,
            "score": self.score,
            "paths": [path.to_dict() for path in self.paths],
            "repeat": self.repeat,
            "sequence": self.sequence,
        }

    def __str__(self) -> str:
        return explanation_text(self)


@dataclass(frozen=True)
class PastEvent:
    """The paper's view of an event: the paths to its item from earlier events.

    Args:
        item: The item that was chosen.
        time: When, or ``None`` if the data has only an order.
        paths: Its paths, whose attention weights sum to one. They are kept largest first.
    """

    item: Node
    time: datetime | None = None
    paths: tuple[AttendedPath, ...] = ()

    def __post_init__(self) -> None:
        ordered = sorted(self.paths, key=lambda path: -path.attention)
        object.__setattr__(self, "paths", tuple(ordered))

    def to_dict(self) -> dict[str, Any]:
        return {
            "item": self.item.id,
            "title": self.item.label,
            "time": self.time.isoformat() if self.time else None,
            "paths": [path.to_dict() for path in self.paths],
        }


@dataclass(frozen=True)
class Report:
    """Everything that is explained to one user. ``print`` shows it in words.

    Args:
        user: The user.
        explanations: The explained items, best first.
        history: The user's events, oldest first.
        fallback: Whether the items are merely popular, because the user has no usable history.
        scores_paths: Whether the model has path terms. Without them, no path could have helped.

    Example:
        >>> from hsrec_geo.explain import Relation
        >>> user, film = Node("user", "196"), Node("item", "89", "Blade Runner")
        >>> path = ScoredPath(
        ...     (user, Node("item", "183", "Alien"), Node("entity", "Ridley Scott"), film),
        ...     (Relation("interact"), Relation("director"), Relation("director", forward=False)),
        ...     contribution=1.3,
        ... )
        >>> print(Report(user, (Explanation(film, 4.2, (path,)),)))
        Blade Runner: you chose Alien, which has the same director, Ridley Scott (+1.3)
          score 4.2: paths +1.3, sequence +2.9
    """

    user: Node
    explanations: tuple[Explanation, ...]
    history: tuple[PastEvent, ...] = ()
    fallback: bool = False
    scores_paths: bool = True

    def to_records(self) -> list[dict[str, Any]]:
        """One record for each explained item: the document of ``hsrec explain --json``."""
        shared = {"user": self.user.id, "fallback": self.fallback}
        return [explanation.to_dict() | shared for explanation in self.explanations]

    def to_dict(self) -> dict[str, Any]:
        return {
            "user": self.user.id,
            "fallback": self.fallback,
            "scores_paths": self.scores_paths,
            "explanations": [explanation.to_dict() for explanation in self.explanations],
            "history": [event.to_dict() for event in self.history],
        }

    def to_text(self, *, history: bool = False) -> str:
        """Plain sentences, free of control characters, and optionally each past event's paths."""
        text = report_text(self)
        return f"{text}\n\n{history_text(self.history)}" if history and self.history else text

    def to_html(self) -> str:
        """One page that needs no other file, no script and no network. Save it as UTF-8."""
        from hsrec_geo.explain.page import render_page  # It imports this module.

        return render_page(self)

    def __str__(self) -> str:
        return self.to_text()
