"""Nodes, relations, paths and amounts in plain English."""

import re
from collections.abc import Iterator
from datetime import datetime

from hsrec_geo.explain.path import WENT_ON, GraphPath, Node, Relation

# Terminal controls, overrides of the writing direction, and halves of surrogate pairs.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NAMESPACE = re.compile(r"^(?:(?:\w+:/)?/\S*[/#]|[\w.]+[.:])(?=[^\W\d][\w-]*$)")
_WORD_BREAK = re.compile(r"_|(?<=[a-z]{2})(?=[A-Z][a-z])")
_PREPOSITION = re.compile(r" (?:as|at|by|for|from|in|of|on|to|with)$")
_FINITE_VERB = re.compile(r"\w*[^s\W]s ")
_VERB = re.compile(
    r"^(?:also|has|is|was)\b"
    r"|\b(?:\w{2,}[^e\W]ed|bought|contains|follows|includes|requires|starring|together|uses|wrote)$"
)
# The first that matches turns a plural into its singular.
_SINGULARS = {
    r"( of .*|ss|us|is|ics|\b(?:alias|canvas|lens|news|series|species))$": r"\1",
    r"\b(calorie|cookie|movie)s$": r"\1",
    r"ies$": "y",
    r"(ss|sh|ch|x)es$": r"\1",
    r"(?<=[a-z]{3})s$": "",
}
_SECONDS = {"day": 86_400, "hour": 3600, "minute": 60}


def printable(text: str) -> str:
    """The text on one line, without anything that a terminal would obey."""
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def name(node: Node) -> str:
    """A node's label, or else its id."""
    return printable(node.label or "") or printable(node.id)


def relation_name(relation: Relation) -> str:
    """``directed by`` for ``film.film.directed_by``, ``dbo:directedBy`` or ``Directed By``."""
    words = _WORD_BREAK.sub(" ", _NAMESPACE.sub("", printable(relation.name))).split()
    phrase = " ".join(word.lower() if word[1:].islower() else word for word in words)
    if _PREPOSITION.search(phrase):
        return phrase
    phrase = phrase.removeprefix("has ")
    return _singular(phrase) if _is_noun(phrase) else phrase


def amount(value: float, *, signed: bool = True) -> str:
    """A score or a part of one, to two decimals."""
    return f"{value:{'+' if signed else ''}z.2f}"


def counted(count: int, noun: str) -> str:
    """``1 path``, or ``1,200 paths``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def latest(read: int, total: int) -> str:
    """``the latest 50 of 2,698 events``, or ``3 events`` if those are all."""
    events = counted(max(read, total), "event")
    return f"the latest {read:,} of {events}" if read < total else events


def duration(seconds: float) -> str | None:
    """``9 days`` or ``30 hours``: in the largest unit of which it makes two or more, if any."""
    units = (unit for unit, size in _SECONDS.items() if seconds >= 1.5 * size)
    return next((counted(round(seconds / _SECONDS[unit]), unit) for unit in units), None)


def moment(time: datetime) -> str:
    """A time to the minute, or only its date if it is midnight."""
    return f"{time:%Y-%m-%d %H:%M}".removesuffix(" 00:00")


def reason(path: GraphPath) -> str:
    """Why the path's last item suits its user: ``you chose Alien, which has the same ...``."""
    if path.is_direct:
        return "no path from an earlier choice was sampled"
    return joined(f"you chose {name(path.nodes[1])}", link(path))


def joined(choice: str, clause: str) -> str:
    """What the user did with an item, followed by a `link`."""
    relative = clause.startswith(("which ", "whose ", "after which "))
    return f"{choice}{',' if relative else ';'} {clause}"


def link(path: GraphPath) -> str:
    """How a path's first item leads to its last: ``which has the same director, ...``."""
    nodes, hops = [name(node) for node in path.nodes[1:]], path.relations[1:]
    if path.nodes[2].type == "words":
        return 'which shares "{}"'.format(nodes[1].replace(", ", '" and "'))
    if path.nodes[2].type == "people":
        if hops[-1] == WENT_ON:
            return f"after which {nodes[1]} went on to this"
        return f"which {nodes[1]} had as well as this"
    if len(hops) == 1:
        return _directly(hops[0], nodes[1])
    if len(hops) == 2 and _turns_back(*hops):
        return f"which {_in_common(hops[0], nodes[1])}"
    *others, last = _statements(nodes, hops)
    return f"{'; '.join(others)}; and {last}"


def _singular(noun: str) -> str:
    """A column is named for all of its values, and a fact holds one."""
    rules = (rule for rule in _SINGULARS.items() if re.search(rule[0], noun))
    return next((re.sub(plural, ending, noun) for plural, ending in rules), noun)


def _turns_back(first: Relation, second: Relation) -> bool:
    return first.name == second.name and first.forward != second.forward


def _is_noun(phrase: str) -> bool:
    return not (_PREPOSITION.search(phrase) or _VERB.search(phrase))


def _predicate(phrase: str) -> str:
    """``is directed by`` for ``directed by``; ``belongs to`` has its verb already."""
    return phrase if _FINITE_VERB.match(phrase) else f"is {phrase}"


def _directly(hop: Relation, item: str) -> str:
    phrase = relation_name(hop)
    if _is_noun(phrase):
        return f"whose {phrase} is {item}" if hop.forward else f"which is the {phrase} of {item}"
    if _PREPOSITION.search(phrase):
        predicate = _predicate(phrase)
        return f"which {predicate} {item}" if hop.forward else f"which {item} {predicate}"
    return f'which is linked to it by "{phrase}"'


def _in_common(hop: Relation, shared: str) -> str:
    phrase = relation_name(hop)
    if hop.forward and _is_noun(phrase):
        return f"has the same {phrase}, {shared}"
    if hop.forward and _PREPOSITION.search(phrase):
        return f"also {_predicate(phrase)} {shared}".replace("also is ", "is also ", 1)
    return f'is also linked to {shared} by "{phrase}"'


def _statements(nodes: list[str], hops: tuple[Relation, ...]) -> Iterator[str]:
    """One statement a fact, or one for two facts that share their relation and their tail."""
    i = 0
    while i < len(hops):
        hop, phrase = hops[i], relation_name(hops[i])
        if i + 1 < len(hops) and hop.forward and _turns_back(hop, hops[i + 1]) and _is_noun(phrase):
            yield f"{nodes[i]} and {nodes[i + 2]} have the same {phrase}, {nodes[i + 1]}"
            i += 2
        else:
            head, tail = (nodes[i], nodes[i + 1]) if hop.forward else (nodes[i + 1], nodes[i])
            yield _fact(head, phrase, tail)
            i += 1


def _fact(head: str, phrase: str, tail: str) -> str:
    if _is_noun(phrase):
        return f"the {phrase} of {head} is {tail}"
    if _PREPOSITION.search(phrase):
        return f"{head} {_predicate(phrase)} {tail}"
    return f'{head} is linked to {tail} by "{phrase}"'
