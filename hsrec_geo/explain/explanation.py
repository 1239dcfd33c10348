"""One explained item, and one past event."""

from dataclasses import dataclass, field
from datetime import datetime
from math import fsum
from typing import Any, Literal

from hsrec_geo.explain.path import AttendedPath, Node, ScoredPath
from hsrec_geo.explain.reasons import NEGLIGIBLE, Reason, reasons_for
from hsrec_geo.explain.wording import amount, name

TENTH = 10

Exclusion = Literal["seen", "unavailable", "denied"]


@dataclass(frozen=True)
class Explanation:
    """An item's score, the named terms that add up to it, and its place in the user's list.

    Args:
        item: The item.
        score: Its whole score.
        paths: The paths that changed the score, up or down. They are kept largest first.
        repeat: What it gains or loses for having been chosen before.
        terms: The model's terms. What they leave of the score is `sequence` if they lack that.
        rank: Its place in the user's list, from 1, or None if it is left out.
        excluded: Why it is left out: ``seen``, ``unavailable`` or ``denied``.
        tenth: The tenth place of that list, if it has one.
        sentences: What the events say for a term, by its name.
        choices: What the user did with each past item that a path starts at, by its id.
        rule: ``where`` or ``max_per``, if it is that which has denied it.
    """

    item: Node
    score: float
    paths: tuple[ScoredPath, ...] = ()
    repeat: float = 0.0
    terms: dict[str, float] = field(default_factory=dict)
    rank: int | None = None
    excluded: Exclusion | None = None
    tenth: "Explanation | None" = field(default=None, repr=False)
    sentences: dict[str, str] = field(default_factory=dict, repr=False)
    choices: dict[str, str] = field(default_factory=dict, repr=False)
    rule: str | None = None

    def __post_init__(self) -> None:
        ordered = sorted(self.paths, key=lambda path: -path.contribution)
        object.__setattr__(self, "paths", tuple(ordered))
        terms = dict(self.terms)
        if not terms:
            terms = {"facts": 0.0, "repeat": self.repeat}
            for path in ordered:
                terms[path.term] = terms.get(path.term, 0.0) + path.contribution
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
        names = sorted(self.terms, key=lambda term: term == "sequence")
        return {term: self.terms[term] for term in names if abs(self.terms[term]) > 1e-6}

    @property
    def helpful_paths(self) -> tuple[ScoredPath, ...]:
        """The paths that raised the score visibly, largest first."""
        return tuple(path for path in self.paths if path.contribution >= NEGLIGIBLE)

    @property
    def repeat_helped(self) -> bool:
        """Whether having been chosen before raised the score visibly."""
        return self.repeat >= NEGLIGIBLE

    @property
    def trails(self) -> dict[str, float]:
        """The terms in which it is behind the tenth place, and by how much, the worst first."""
        if self.tenth is None:
            return {}
        own, theirs = self.terms, self.tenth.terms
        gaps = {term: own.get(term, 0.0) - theirs.get(term, 0.0) for term in own | theirs}
        behind = [term for term, gap in gaps.items() if gap <= -NEGLIGIBLE]
        return {term: gaps[term] for term in sorted(behind, key=gaps.__getitem__)}

    @property
    def place(self) -> str | None:
        """``rank 3``, or ``left out as seen``."""
        if self.excluded:
            return f"left out by {self.rule}" if self.rule else f"left out as {self.excluded}"
        return None if self.rank is None else f"rank {self.rank:,}"

    @property
    def why_not(self) -> str | None:
        """How it compares with the tenth place, unless it is among the first ten."""
        if self.tenth is None or (self.rank or TENTH + 1) <= TENTH:
            return None
        score = amount(self.tenth.score, signed=False)
        words = f"the tenth place, {name(self.tenth.item)}, scores {score}"
        if self.score >= self.tenth.score + NEGLIGIBLE:
            return words if self.excluded else f"{words}; this was not among the items retrieved"
        gaps = ", ".join(f"{term} ({amount(gap)})" for term, gap in self.trails.items())
        return f"{words}; this trails it in {gaps}" if gaps else words

    def reasons(self, most: int = 3) -> list[Reason]:
        """The score in words. The reasons' contributions add up to it.

        Args:
            most: How many past items to name among those that raised it. Half as many, rounded
                up, are named among those that lowered it.
        """
        return reasons_for(self.paths, self.terms, self.sentences, self.choices, most)

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON takes them."""
        tenth = self.tenth and {
            "item": self.tenth.item.id,
            "title": self.tenth.item.label,
            "score": self.tenth.score,
        }
        return {
            "item": self.item.id,
            "title": self.item.label,
            "score": self.score,
            "rank": self.rank,
            "excluded": self.excluded,
            "rule": self.rule,
            "tenth": tenth,
            "trails": self.trails,
            "terms": self.terms,
            "reasons": [reason.to_dict() for reason in self.reasons()],
            "paths": [path.to_dict() for path in self.paths],
            "repeat": self.repeat,
            "sequence": self.sequence,
        }

    def to_text(self, *, reasons: bool = True) -> str:
        """The item's place and score, why it is no higher, its reasons, and its terms."""
        score = f"score {amount(self.score, signed=False)}"
        lines = [f"{name(self.item)}: {', '.join(filter(None, [self.place, score]))}"]
        lines += filter(None, [self.why_not])
        if reasons:
            shown = (reason for reason in self.reasons() if reason.visible)
            lines += [line for reason in shown for line in str(reason).splitlines()]
        if reasons and len(self.parts) > 1:
            parts = ", ".join(f"{term} {amount(value)}" for term, value in self.parts.items())
            lines.append(f"by term: {parts}")
        return "\n  ".join(lines)

    def __str__(self) -> str:
        return self.to_text()


@dataclass(frozen=True)
class PastEvent:
    """The paper's view of an event: the paths to its item from earlier events.

    Args:
        item: The item that was chosen.
        time: When, or ``None`` if the data has only an order.
        paths: Its paths, whose attention weights sum to one. They are kept largest first.
        rating: The user's rating, if the event has one.
    """

    item: Node
    time: datetime | None = None
    paths: tuple[AttendedPath, ...] = ()
    rating: float | None = None

    def __post_init__(self) -> None:
        ordered = sorted(self.paths, key=lambda path: -path.attention)
        object.__setattr__(self, "paths", tuple(ordered))

    def to_dict(self) -> dict[str, Any]:
        return {
            "item": self.item.id,
            "title": self.item.label,
            "time": self.time.isoformat() if self.time else None,
            "rating": self.rating,
            "paths": [path.to_dict() for path in self.paths],
        }
