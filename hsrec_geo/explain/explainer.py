"""Fills a report from a trained model."""

from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hsrec_geo.errors import InputError, check_count
from hsrec_geo.explain import evidence
from hsrec_geo.explain.evidence import OwnEvents
from hsrec_geo.explain.explanation import TENTH, Explanation, PastEvent
from hsrec_geo.explain.names import Names
from hsrec_geo.explain.others import Others
from hsrec_geo.explain.path import AttendedPath, Node, ScoredPath
from hsrec_geo.explain.report import Report
from hsrec_geo.explain.standing import Standing
from hsrec_geo.explain.titles import find_items
from hsrec_geo.explain.tracing import trace
from hsrec_geo.explain.wording import latest, name
from hsrec_geo.io.cells import sample
from hsrec_geo.loader import Batch, Query
from hsrec_geo.models import HSRec, Model, Popular, State
from hsrec_geo.models.hsrec.facts import as_walks
from hsrec_geo.models.term import Walk
from hsrec_geo.serving import History, Ids, Trained, ask
from hsrec_geo.serving.rules import GivenRules


def ask_one(
    trained: Trained, user: str | int | None, history: History | None, at: Any, cart: History | None
) -> Query:
    """As `ask`, for exactly one user."""
    if user is None and history is None and cart is None:
        raise InputError("explain needs a user or a history")
    query = ask(trained, user, history, at, cart)
    if len(query) != 1:
        raise InputError(f"explain takes one user, not {sample(query.ids)}: name one with user=")
    return Query.of(query).to(trained.model.device)


@torch.inference_mode()
def explain(
    trained: Trained,
    query: Query,
    item: Ids | None,
    k: int,
    filter_seen: bool | None,
    rules: GivenRules,
) -> Report:
    """Explains these items, or else the best `k`, for one user."""
    check_count("k", k)
    corpus, model = trained.corpus, trained.model
    named = None if item is None else find_items(corpus, item)
    batch = None if query.cold[0] else query.batch(model.config.max_length)
    state = None if batch is None else model.encode(batch)
    standing = Standing(trained, query.numpy(), rules, filter_seen, k)
    served = list(standing.served)
    explainer = _Explainer(trained, query, state, standing)
    explanations = explainer.explain(served[:k] if named is None else named)
    return Report(
        explainer.names.user,
        explanations,
        () if batch is None else _past(model, batch, explainer.own, explainer.names),
        fallback=state is None,
        scores_paths=all(why.terms.keys() - {"sequence", "boost", "other"} for why in explanations),
        events=len(explainer.own),
        named=named is not None,
    )


class _Explainer:
    """Explains items for one request. Its `state` is None if the user is cold."""

    def __init__(
        self, trained: Trained, query: Query, state: State | None, standing: Standing
    ) -> None:
        self.model, self.state, self.standing = trained.model, state, standing
        user, until = query.ids[0], None if query.time is None else int(query.time)
        self.names = Names(trained.corpus, Node("user", user), self.model.facts)
        self.own = OwnEvents(trained.corpus, query)
        self.others = Others(trained.histories, user, until)
        self._choice = cache(self._describe)

    def explain(self, items: list[int]) -> tuple[Explanation, ...]:
        if not items:
            return ()
        last = list(self.standing.served)[TENTH - 1 : TENTH]
        places, terms, tenth = self.standing.of(items + last), self._terms(items + last), None
        if last:
            tenth = Explanation(
                self.names.node(last[0]), places[-1].score, terms=terms[-1], rank=TENTH
            )
        return tuple(
            Explanation(
                self.names.node(item),
                place.score,
                tuple(paths),
                own.get("repeat", 0.0),
                own,
                place.rank,
                place.excluded,
                tenth,
                self._sentences(item, own),
                self._choices(paths),
                place.rule,
            )
            for item, place, own, paths in zip(
                items, places, terms, self._paths(items), strict=False
            )
        )

    def _terms(self, items: list[int]) -> list[dict[str, float]]:
        """A cold user's score is the item's count, and so all trend."""
        if self.state is None:
            parts = {"trend": torch.from_numpy(self.standing.exact(np.array(items)))}
        else:
            parts = self.model.score_terms(self.state, self._tensor(items))
        if len(self.standing.rules.boosted):
            parts["boost"] = torch.from_numpy(self.standing.rules.boost(np.array(items)))
        columns = [x.expand(1, 1, len(items)).flatten().tolist() for x in parts.values()]
        return [dict(zip(parts, row, strict=True)) for row in zip(*columns, strict=True)]

    def _paths(self, items: list[int]) -> list[list[ScoredPath]]:
        if self.state is None or not isinstance(self.model, HSRec):
            return [[] for _ in items]
        return trace(self.model, self.state, self._tensor(items), self.names, self.others)

    def _sentences(self, item: int, terms: dict[str, float]) -> dict[str, str]:
        read = latest(min(len(self.own), self.model.config.max_length), len(self.own))
        sentences = {"sequence": f"the pattern of your history ({read})"}
        if isinstance(self.model, Popular):
            sentences["sequence"] = "how often it was chosen in training"
        if "people" in terms and self.others.known:
            sentences["people"] = "what people chose, in groups too small to show"
        if "trend" in terms:
            sentences["trend"] = evidence.trend(self.others, item)
        if item in self.own.item or abs(terms.get("repeat", 0.0)) > 1e-6:
            sentences["repeat"] = self.own.sentence(item, "it", when=True)
        return sentences

    def _choices(self, paths: list[ScoredPath]) -> dict[str, str]:
        return {path.nodes[1].id: self._choice(path.nodes[1]) for path in paths}

    def _describe(self, source: Node) -> str:
        return self.own.sentence(self.names.items[source], name(source))

    def _tensor(self, items: list[int]) -> Tensor:
        return torch.tensor(items, device=self.model.device)


def _past(model: Model, batch: Batch, own: OwnEvents, names: Names) -> tuple[PastEvent, ...]:
    read = slice(-batch.item.size(1), None)
    columns = own.item[read].tolist(), own.time[read].tolist(), own.rating[read]
    return tuple(
        PastEvent(
            names.node(item),
            evidence.as_datetime(time) if own.timed else None,
            tuple(AttendedPath(*names.path(walk), share) for walk, share in walks.items()),
            None if np.isnan(rating) else float(str(rating)),  # The shortest that float32 holds.
        )
        for item, time, rating, walks in zip(*columns, _attended(model, batch), strict=True)
    )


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
