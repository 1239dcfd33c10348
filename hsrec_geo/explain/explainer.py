"""Fills a report from a trained model."""

from datetime import datetime, timedelta
from functools import cache

import torch
from torch import Tensor

from hsrec_geo.data import INTERACT, Corpus
from hsrec_geo.errors import InputError, check_count
from hsrec_geo.explain.path import AttendedPath, Node, Relation, ScoredPath
from hsrec_geo.explain.report import Explanation, PastEvent, Report
from hsrec_geo.explain.terms import Walk, read_terms
from hsrec_geo.io.cells import sample
from hsrec_geo.loader import Batch
from hsrec_geo.models import State
from hsrec_geo.ranking import EXCLUDED, top_k
from hsrec_geo.sampler import FactGraph
from hsrec_geo.serving import History, Ids, Query, Trained, ask, item_numbers

_EPOCH = datetime(1970, 1, 1)
_CHOSE = Relation(INTERACT[1])


@torch.inference_mode()
def explain(
    trained: Trained, user: str | int | None, item: Ids | None, history: History | None, k: int
) -> Report:
    """Explains the scores of these items, or else of the best `k`, for one user."""
    query, model = _one_user(trained, user, history), trained.model
    you = Node("user", query.users[0])
    if query.empty[0]:
        items, scores = _choose(trained, query, None, item, k)
        nodes = map(_Names(trained.corpus, you, None).node, items.tolist())
        return Report(you, tuple(map(Explanation, nodes, scores.tolist())), fallback=True)

    batch = query.histories.recent(model.config.max_length)
    state = model.encode(batch)
    items, scores = _choose(trained, query, state, item, k)
    terms = read_terms(model, batch, state, items)
    names = _Names(trained.corpus, you, terms.facts)
    explanations = []
    for row, (number, score) in enumerate(zip(items.tolist(), scores.tolist(), strict=True)):
        walks = terms.paths[row] if terms.paths else {}
        paths = (ScoredPath(*names.path(walk), part) for walk, part in walks.items() if part)
        explanations.append(Explanation(names.node(number), score, (*paths,), terms.repeats[row]))
    past = _past(batch, terms.attended, names)
    return Report(you, tuple(explanations), past, scores_paths=terms.paths is not None)


def _one_user(trained: Trained, user: str | int | None, history: History | None) -> Query:
    if user is None and history is None:
        raise InputError("explain needs a user or a history")
    query = ask(trained, user, history)
    if len(query) != 1:
        raise InputError(f"explain takes one user, not {sample(query.users)}: name one with --user")
    return query


def _choose(
    trained: Trained, query: Query, state: State | None, item: Ids | None, k: int
) -> tuple[Tensor, Tensor]:
    """The items to explain, and their scores. One that is asked for has a score even if seen."""
    if item is None:
        check_count("k", k)
        scores = trained.ranker.scores(query.histories, state)
        barred = torch.from_numpy(~trained.corpus.available).to(scores.device)
        return top_k(scores.masked_fill(barred, EXCLUDED), k)[2:]
    scores = trained.filtering(False).scores(query.histories, state)
    items = torch.from_numpy(item_numbers(trained.corpus, item)).to(scores.device)
    return items, scores[0, items]


def _past(
    batch: Batch, attended: list[dict[Walk, float]], names: "_Names"
) -> tuple[PastEvent, ...]:
    timed = bool(batch.timed)
    events = zip(batch.item[0].tolist(), batch.time[0].tolist(), attended, strict=True)
    return tuple(
        PastEvent(
            names.node(item),
            _EPOCH + timedelta(microseconds=time // 1000) if timed else None,
            tuple(AttendedPath(*names.path(walk), share) for walk, share in walks.items()),
        )
        for item, time, walks in events
    )


class _Names:
    """Turns a model's numbers into the user's own ids and names, each only once."""

    def __init__(self, corpus: Corpus, user: Node, facts: FactGraph | None) -> None:
        self.corpus, self.user, self.facts = corpus, user, facts
        self.node, self.relation = cache(self._node), cache(self._relation)

    def path(self, walk: Walk) -> tuple[tuple[Node, ...], tuple[Relation, ...]]:
        """The nodes and relations of a walk, with the user's step in front."""
        nodes, relations = walk
        return (self.user, *map(self.node, nodes)), (_CHOSE, *map(self.relation, relations))

    def _node(self, number: int) -> Node:
        corpus = self.corpus
        kind, index = self.facts.describe_node(number) if self.facts else ("item", number)
        if kind == "item":
            return Node("item", str(corpus.items.ids(index)), corpus.titles[index])
        return Node("entity", str(corpus.entities.ids(index)), corpus.label(kind, index))

    def _relation(self, number: int) -> Relation:
        assert self.facts is not None, "only a model with a graph has walks"
        name, forward = self.facts.describe_relation(number)
        return Relation(self.corpus.relations[name], forward)
