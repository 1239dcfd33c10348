"""Fills a report from a trained model."""

from datetime import datetime, timedelta
from functools import cache
from typing import Any

import torch
from torch import Tensor

from hsrec_geo.data import INTERACT, Corpus
from hsrec_geo.errors import InputError, check_count
from hsrec_geo.explain.path import AttendedPath, Node, Relation, ScoredPath
from hsrec_geo.explain.report import Explanation, PastEvent, Report
from hsrec_geo.io.cells import sample
from hsrec_geo.loader import Batch, Query
from hsrec_geo.models import HSRec, Model, State
from hsrec_geo.models.hsrec.facts import as_walks
from hsrec_geo.models.term import Walk
from hsrec_geo.ranking import EXCLUDED, top_k
from hsrec_geo.sampler import FactGraph
from hsrec_geo.serving import History, Ids, Trained, ask, item_numbers

_EPOCH = datetime(1970, 1, 1)
_CHOSE = Relation(INTERACT[1])


@torch.inference_mode()
def explain(
    trained: Trained,
    user: str | int | None,
    item: Ids | None,
    history: History | None,
    k: int,
    **request: Any,
) -> Report:
    """Explains the scores of these items, or else of the best `k`, for one user."""
    query, model = _one_user(trained, user, history, **request), trained.model
    names = _Names(trained.corpus, Node("user", query.ids[0]), model.facts)
    if query.cold[0]:
        items, scores = _choose(trained, query, None, item, k)
        nodes = map(names.node, items.tolist())
        return Report(names.user, tuple(map(Explanation, nodes, scores.tolist())), fallback=True)

    batch = query.batch(model.config.max_length)
    state = model.encode(batch)
    items, scores = _choose(trained, query, state, item, k)
    terms = {
        name: part.expand(1, 1, len(items)).flatten().tolist()
        for name, part in model.score_terms(state, items).items()
    }
    walks = (
        [term.walks(state, items) for term in model.terms.values()]
        if isinstance(model, HSRec)
        else []
    )
    gate = model.gates_of(state, items)[0].tolist() if isinstance(model, HSRec) else []
    explanations = []
    for row, (number, score) in enumerate(zip(items.tolist(), scores.tolist(), strict=True)):
        found = (pair for own in walks for pair in own[row].items())
        paths = tuple(
            ScoredPath(*names.path(walk), gate[row] * part) for walk, part in found if part
        )
        own = {name: values[row] for name, values in terms.items()}
        explanations.append(
            Explanation(names.node(number), score, paths, own.get("repeat", 0.0), own)
        )
    past = _past(batch, _attended(model, batch), names)
    return Report(names.user, tuple(explanations), past, scores_paths=len(terms) > 1)


def _attended(model: Model, batch: Batch) -> list[dict[Walk, float]]:
    """For each event that the model read, the walks to its item and their weights."""
    attended: list[dict[Walk, float]] = [{} for _ in range(batch.item.size(1))]
    if isinstance(model, HSRec) and model.config.event_paths:
        _, paths, weight = model.read_paths(batch)
        event = torch.repeat_interleave(paths.ptr.diff()).tolist()
        walks = as_walks(paths.nodes[:, 1:], paths.relations[:, 1:])
        for row, walk, share in zip(event, walks, weight.tolist(), strict=True):
            attended[row][walk] = share
    return attended


def _one_user(
    trained: Trained, user: str | int | None, history: History | None, **request: Any
) -> Query:
    if user is None and history is None and request.get("cart") is None:
        raise InputError("explain needs a user or a history")
    query = ask(trained, user, history, **request)
    if len(query) != 1:
        raise InputError(f"explain takes one user, not {sample(query.ids)}: name one with user=")
    return query


def _choose(
    trained: Trained, query: Query, state: State | None, item: Ids | None, k: int
) -> tuple[Tensor, Tensor]:
    """The items to explain, and their scores. One that is asked for has a score even if seen."""
    if item is None:
        check_count("k", k)
        barred = torch.from_numpy(~trained.corpus.available).to(trained.model.device)
        scores = trained.ranker.scores(
            query, None, state, lambda x: x.masked_fill(barred, EXCLUDED), k
        )
        return top_k(scores, k)[2:]
    items = torch.from_numpy(item_numbers(trained.corpus, item)).to(trained.model.device)
    return items, trained.filtering(False, False).scores(query, items, state)[0]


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

    def __init__(self, corpus: Corpus, user: Node, facts: FactGraph) -> None:
        self.corpus, self.user, self.facts = corpus, user, facts
        self.node, self.relation = cache(self._node), cache(self._relation)

    def path(self, walk: Walk) -> tuple[tuple[Node, ...], tuple[Relation, ...]]:
        """The nodes and relations of a walk, with the user's step in front."""
        nodes, relations = walk
        return (self.user, *map(self.node, nodes)), (_CHOSE, *map(self.relation, relations))

    def _node(self, number: int) -> Node:
        corpus = self.corpus
        kind, index = self.facts.describe_node(number)
        if kind == "item":
            return Node("item", str(corpus.items.ids(index)), corpus.titles[index])
        return Node("entity", str(corpus.entities.ids(index)), corpus.label(kind, index))

    def _relation(self, number: int) -> Relation:
        name, forward = self.facts.describe_relation(number)
        return Relation(self.corpus.relations[name], forward)
