"""One explained item, and one past event."""

from dataclasses import dataclass, field
from datetime import datetime
from math import fsum
from typing import Any

from hsrec_geo.explain.path import AttendedPath, Node, ScoredPath
from hsrec_geo.explain.wording import amount, name, reason

# A contribution below this would be printed as zero.
NEGLIGIBLE = 0.005
MAX_PATHS = 3


@dataclass(frozen=True)
class Explanation:
    """An item's score, and the named terms that add up to it.

    Args:
        item: The item.
        score: Its whole score.
        paths: Every path that changed the score, up or down. They are kept largest first.
        repeat: What it gains or loses for having been chosen before.
        terms: The model's terms. What they leave of the score is `sequence` if they lack that.
    """

    item: Node
    score: float
    paths: tuple[ScoredPath, ...] = ()
    repeat: float = 0.0
    terms: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        ordered = sorted(self.paths, key=lambda path: -path.contribution)
        object.__setattr__(self, "paths", tuple(ordered))
        terms = dict(self.terms or {"facts": self.from_paths, "repeat": self.repeat})
        rest = self.score - fsum(terms.values())
        if "sequence" not in terms:
            terms["sequence"] = rest
        elif abs(rest) >= NEGLIGIBLE:  # A subclass has added to `score` outside any term.
            terms["other"] = rest
        object.__setattr__(self, "terms", terms)

    @property
    def from_paths(self) -> float:
        """The part of the score that came from paths."""
        return fsum(path.contribution for path in self.paths)

    @property
    def sequence(self) -> float:
        """What the listed paths and the repeat leave of the score. `terms` divides it further."""
        return self.score - self.from_paths - self.repeat

    @property
    def parts(self) -> dict[str, float]:
        """The terms that are not zero, for a reader. The sequence comes last."""
        named = {"paths" if key == "facts" else key: x for key, x in self.terms.items()}
        shown = {key: x for key, x in named.items() if abs(x) > 1e-6 and key != "sequence"}
        return shown | {"sequence": self.terms["sequence"]}

    @property
    def helpful_paths(self) -> tuple[ScoredPath, ...]:
        """The paths that raised the score visibly, largest first."""
        return tuple(path for path in self.paths if path.contribution >= NEGLIGIBLE)

    @property
    def repeat_helped(self) -> bool:
        """Whether having been chosen before raised the score visibly."""
        return self.repeat >= NEGLIGIBLE

    def reasons(self, max_paths: int = MAX_PATHS) -> list[str]:
        """What raised the score, largest first, or else that no path did."""
        paths = self.helpful_paths[:max_paths]
        parts = [(reason(path), path.contribution) for path in paths]
        if self.repeat_helped:
            parts.append(("you chose it before", self.repeat))
        parts.sort(key=lambda part: -part[1])
        lines = [f"{words} ({amount(value)})" for words, value in parts]
        return lines if paths else [*lines, "no path through the graph helped"]

    def to_dict(self) -> dict[str, Any]:
        return {
            "item": self.item.id,
            "title": self.item.label,
            "score": self.score,
            "paths": [path.to_dict() for path in self.paths],
            "repeat": self.repeat,
            "sequence": self.sequence,
            "terms": self.terms,
        }

    def __str__(self) -> str:
        """The item with its best reason, then the next reasons, then the sum."""
        first, *lines = self.reasons()
        if rest := self.paths[min(len(self.helpful_paths), MAX_PATHS) :]:
            total = amount(sum(path.contribution for path in rest))
            other = "other " if self.helpful_paths else ""
            lines.append(f"{len(rest)} {other}{'path' if len(rest) == 1 else 'paths'} ({total})")
        parts = ", ".join(f"{key} {amount(value)}" for key, value in self.parts.items())
        lines.append(f"score {amount(self.score, signed=False)}: {parts}")
        return "\n  ".join([f"{name(self.item)}: {first}", *lines])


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
