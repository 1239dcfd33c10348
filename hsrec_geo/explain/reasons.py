"""A score as a few sentences, grouped by past item, whose amounts add up to it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import fsum
from typing import Any

from hsrec_geo.explain.path import Node, ScoredPath
from hsrec_geo.explain.wording import amount, counted, joined, link, name

NEGLIGIBLE = 0.005
"""A contribution below this would be printed as zero."""

_ROUNDING = 1e-5
_MOST_PATHS = 3
_HEADINGS = {
    "repeat": "you chose it before",
    "trend": "how much it has been chosen lately",
    "people": "what other people chose",
    "words": "other shared words",
    "facts": "other facts",
    "sequence": "the pattern of your history",
    "itemknn": "it is chosen by the same people as your items",
    "ease": "how well your items predict it in other histories",
    "transitions": "it is chosen soon after or before your items",
    "tifuknn": "people with histories like yours chose it",
    "sknn": "it is in sessions that hold your latest items",
    "boost": "the boost that the request gave it",
    "other": "what was added outside the model's terms",
}


@dataclass(frozen=True)
class Reason:
    """One sentence of an explanation: for a past item with all its paths, or for a term.

    Args:
        text: The sentence.
        contribution: What it adds to the score.
        term: The term that it stands for, or for what the paths leave of it.
        source: The past item that it stands for.
        paths: That item's strongest paths, either way.
        details: A clause for each of those, and one for any others, if there are several.
    """

    text: str
    contribution: float
    term: str | None = None
    source: Node | None = None
    paths: tuple[ScoredPath, ...] = field(default=(), repr=False)
    details: tuple["Reason", ...] = ()

    @property
    def visible(self) -> bool:
        """Whether a reader is shown it. A repeat is worth naming however small."""
        return abs(self.contribution) >= NEGLIGIBLE or self.term == "repeat"

    @property
    def summary(self) -> str:
        """The sentence with its first clause."""
        return joined(self.text, self.details[0].text) if self.details else self.text

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "contribution": self.contribution,
            "term": self.term,
            "source": self.source and self.source.id,
            "details": [{"text": x.text, "contribution": x.contribution} for x in self.details],
        }

    def __str__(self) -> str:
        details = [str(detail) for detail in self.details if detail.visible]
        return "\n       ".join([f"{amount(self.contribution)}  {self.text}", *details])


def reasons_for(
    paths: Sequence[ScoredPath],
    terms: Mapping[str, float],
    sentences: Mapping[str, str],
    choices: Mapping[str, str],
    most: int,
) -> list[Reason]:
    """Past items and terms from the largest down, then the other past items, then the sequence."""
    groups = defaultdict(list)
    for path in paths:
        groups[path.nodes[1]].append(path)
    totals = {source: _total(own) for source, own in groups.items()}
    order = sorted(totals, key=totals.__getitem__)
    up = [source for source in order[::-1][:most] if totals[source] >= NEGLIGIBLE]
    down = [source for source in order[: (most + 1) // 2] if totals[source] <= -NEGLIGIBLE]
    named = [
        _past_item(choices.get(source.id, f"you chose {name(source)}"), groups.pop(source))
        for source in up + down
    ]

    general = []
    if groups:
        items = counted(len(groups), "other past item" if named else "past item")
        general.append(Reason(f"paths from {items}", fsum(totals[source] for source in groups)))
    for term in sorted(terms, key=lambda term: term == "sequence"):
        rest = terms[term] - _total([path for path in paths if path.term == term])
        if abs(rest) > _ROUNDING or (term == "repeat" and term in sentences):
            text = sentences.get(term) or _HEADINGS.get(term, f'the term "{term}"')
            (general if term == "sequence" else named).append(Reason(text, rest, term))
    return sorted(named, key=lambda reason: -reason.contribution) + general


def _past_item(choice: str, paths: list[ScoredPath]) -> Reason:
    source, total = paths[0].nodes[1], _total(paths)
    paths = sorted(paths, key=lambda path: -abs(path.contribution))
    count = max(1, sum(abs(path.contribution) >= NEGLIGIBLE for path in paths[:_MOST_PATHS]))
    shown, rest = sorted(paths[:count], key=lambda path: -path.contribution), paths[count:]
    if count == 1 and amount(shown[0].contribution) == amount(total):
        return Reason(joined(choice, link(shown[0])), total, None, source, tuple(shown))
    details = [Reason(link(path), path.contribution, path.term) for path in shown]
    if rest:
        details.append(Reason(counted(len(rest), "other path"), _total(rest)))
    return Reason(choice, total, None, source, tuple(shown), tuple(details))


def _total(paths: Sequence[ScoredPath]) -> float:
    return fsum(path.contribution for path in paths)
