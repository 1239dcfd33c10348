"""Explanations as lines of text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hsrec_geo.explain.wording import amount, moment, name, reason

if TYPE_CHECKING:
    from hsrec_geo.explain.report import Explanation, PastEvent, Report

MAX_PATHS = 3


def notice(report: Report) -> str | None:
    """Why no item of the report has a path, where one cause holds for all of them."""
    if report.fallback:
        return f"User {name(report.user)} has no usable history, so these are popular items."
    if not report.scores_paths:
        return "This model does not score paths, so it cannot give reasons from the graph."
    return None


def reasons(explanation: Explanation, max_paths: int = MAX_PATHS) -> list[str]:
    """What raised the score, largest first, or else that no path did."""
    paths = explanation.helpful_paths[:max_paths]
    parts = [(reason(path), path.contribution) for path in paths]
    if explanation.repeat_helped:
        parts.append(("you chose it before", explanation.repeat))
    parts.sort(key=lambda part: -part[1])
    lines = [f"{words} ({amount(value)})" for words, value in parts]
    return lines if paths else [*lines, "no path through the graph helped"]


def score_parts(explanation: Explanation) -> dict[str, float]:
    """The named parts that add up to the score."""
    parts = {"paths": explanation.from_paths, "repeat": explanation.repeat}
    return {key: value for key, value in parts.items() if value} | {
        "sequence": explanation.sequence
    }


def explanation_text(explanation: Explanation) -> str:
    """The item with its best reason, then the next reasons, then the sum."""
    first, *lines = reasons(explanation)
    if rest := explanation.paths[min(len(explanation.helpful_paths), MAX_PATHS) :]:
        total = amount(sum(path.contribution for path in rest))
        other = "other " if explanation.helpful_paths else ""
        lines.append(f"{len(rest)} {other}{'path' if len(rest) == 1 else 'paths'} ({total})")
    parts = ", ".join(f"{key} {amount(value)}" for key, value in score_parts(explanation).items())
    lines.append(f"score {amount(explanation.score, signed=False)}: {parts}")
    return "\n  ".join([f"{name(explanation.item)}: {first}", *lines])


def report_text(report: Report) -> str:
    """Every explained item of a report."""
    if not report.explanations:
        return f"There is nothing to recommend to user {name(report.user)}."
    if cause := notice(report):
        lines = [
            f"{name(explanation.item)}: score {amount(explanation.score, signed=False)}"
            for explanation in report.explanations
        ]
        return "\n".join([cause, *lines])
    return "\n".join(map(explanation_text, report.explanations))


def history_text(history: Sequence[PastEvent]) -> str:
    """Each past event, with its paths and their attention weights."""
    lines = ["History, oldest first:"]
    for number, event in enumerate(history, start=1):
        when = f" ({moment(event.time)})" if event.time else ""
        lines.append(f"{number}. {name(event.item)}{when}")
        lines += [f"  {path.attention:4.0%} {reason(path)}" for path in event.paths]
    return "\n".join(lines)
