"""Divides the terms of a score among the paths from past items."""

from collections.abc import Iterator

import numpy as np
from torch import Tensor

from hsrec_geo.explain.evidence import FEWEST_PEOPLE, shared_words
from hsrec_geo.explain.names import CHOSE, Names
from hsrec_geo.explain.others import Others
from hsrec_geo.explain.path import WENT_ON, Node, Relation, ScoredPath
from hsrec_geo.models import HSRec, State

_WORD = Relation("word"), Relation("word", forward=False)


def trace(
    model: HSRec, state: State, items: Tensor, names: Names, others: Others
) -> list[list[ScoredPath]]:
    """For each of `items` ``[N]``, its paths through facts, people and words."""
    gate, amounts = model.gates_of(state, items)
    paths: list[list[ScoredPath]] = [[] for _ in items]
    for name, term in model.terms.items():
        for own, scale, walks in zip(paths, gate.tolist(), term.walks(state, items), strict=True):
            own += [
                ScoredPath(*names.path(walk), scale * x, name) for walk, x in walks.items() if x
            ]

    def shares(term: str, row: int, item: int) -> dict[int, float]:
        if term not in amounts:
            return {}
        found = state.reading.terms[term].shares(item, np.asarray(amounts[term][row].cpu()))
        return {source: share for source, share in found.items() if share and source != item}

    for row, (own, item) in enumerate(zip(paths, items.tolist(), strict=True)):
        own += _through_people(shares("people", row, item), item, names, others)
        own += _through_words(shares("words", row, item), item, names, state)
    return paths


def _through_people(
    shares: dict[int, float], item: int, names: Names, others: Others
) -> Iterator[ScoredPath]:
    """A share that rests on too few people gets no path, and so no past item."""
    if not shares or not others.known:
        return
    for source, (both, later) in zip(shares, others.pairs(list(shares), item), strict=True):
        went_on = later >= max(FEWEST_PEOPLE, both / 2)
        if (count := later if went_on else both) >= FEWEST_PEOPLE:
            group = Node("people", "other people", f"{count:,} other people")
            nodes = names.user, names.node(source), group, names.node(item)
            hops = CHOSE, Relation(CHOSE.name, forward=False), WENT_ON if went_on else CHOSE
            yield ScoredPath(nodes, hops, shares[source], "people", count)


def _through_words(
    shares: dict[int, float], item: int, names: Names, state: State
) -> Iterator[ScoredPath]:
    for source, share in shares.items():
        shared = state.reading.request.counts.words.shared(source, item)
        if words := shared_words(names.corpus, item, shared):
            nodes = names.user, names.node(source), Node("words", words, words), names.node(item)
            yield ScoredPath(nodes, (CHOSE, *_WORD), share, "words")
