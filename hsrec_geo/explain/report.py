"""What ``explain`` returns: explained items, beside the history that led to them."""

from dataclasses import dataclass
from typing import Any

from hsrec_geo.explain.explanation import Explanation, PastEvent
from hsrec_geo.explain.page import render_page
from hsrec_geo.explain.path import Node
from hsrec_geo.explain.wording import latest, moment, name, reason


@dataclass(frozen=True)
class Report:
    """Everything that is explained to one user. ``print`` shows it in words.

    Args:
        user: The user.
        explanations: The explained items: best first, or in the order in which they were named.
        history: The latest events, which the model read in order, oldest first.
        fallback: Whether items are ranked by popularity alone, as the user has no usable history.
        scores_paths: Whether the model has path terms. Without them, no path could have helped.
        events: How many events the user's whole history has.
        named: Whether the caller named the items, which then need not be recommended ones.

    Example:
        >>> from hsrec_geo.explain import Relation, ScoredPath
        >>> user, film = Node("user", "196"), Node("item", "89", "Blade Runner")
        >>> path = ScoredPath(
        ...     (user, Node("item", "183", "Alien"), Node("entity", "Ridley Scott"), film),
        ...     (Relation("interact"), Relation("director"), Relation("director", forward=False)),
        ...     contribution=1.3,
        ... )
        >>> print(Report(user, (Explanation(film, 4.2, (path,)),)))
        Blade Runner: score 4.20
          +1.30  you chose Alien, which has the same director, Ridley Scott
          +2.90  the pattern of your history
          by term: facts +1.30, sequence +2.90
    """

    user: Node
    explanations: tuple[Explanation, ...]
    history: tuple[PastEvent, ...] = ()
    fallback: bool = False
    scores_paths: bool = True
    events: int = 0
    named: bool = False

    @property
    def notice(self) -> str | None:
        """Why no item has a path, where one cause holds for all of them."""
        if self.fallback:
            return f"User {name(self.user)} has no usable history, so popular items come first."
        if not self.scores_paths:
            return "This model does not score paths, so it cannot give reasons from the graph."
        return None

    @property
    def has_reasons(self) -> bool:
        """Whether there is more to say of a score than its size."""
        return self.fallback or self.scores_paths

    def to_records(self) -> list[dict[str, Any]]:
        """One record for each explained item: the document of ``hsrec explain --json``."""
        shared = {"user": self.user.id, "fallback": self.fallback}
        return [explanation.to_dict() | shared for explanation in self.explanations]

    def to_dict(self) -> dict[str, Any]:
        """The explanations and the history, as JSON takes them."""
        return {
            "user": self.user.id,
            "fallback": self.fallback,
            "scores_paths": self.scores_paths,
            "events": max(self.events, len(self.history)),
            "explanations": [explanation.to_dict() for explanation in self.explanations],
            "history": [event.to_dict() for event in self.history],
        }

    def to_text(self, *, history: bool = False) -> str:
        """Plain sentences, free of control characters, and optionally each past event's paths."""
        lines = [own.to_text(reasons=self.has_reasons) for own in self.explanations]
        if not lines:
            lines = [f"There is nothing to recommend to user {name(self.user)}."]
        elif self.notice:
            lines.insert(0, self.notice)
        if history and self.history:
            lines.append(f"\nHistory, oldest first ({latest(len(self.history), self.events)}):")
            first = max(self.events - len(self.history), 0) + 1
            for number, event in enumerate(self.history, first):
                rated = "" if event.rating is None else f", rated {event.rating:g}"
                when = f" ({moment(event.time)})" if event.time else ""
                lines.append(f"{number}. {name(event.item)}{when}{rated}")
                lines += [f"  {path.attention:4.0%} {reason(path)}" for path in event.paths]
        return "\n".join(lines)

    def to_html(self) -> str:
        """One page that needs no other file, no script and no network. Save it as UTF-8."""
        return render_page(self, self.history)

    def __str__(self) -> str:
        return self.to_text()
