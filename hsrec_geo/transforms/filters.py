"""Filters that drop users and items, and number the rest anew."""

from dataclasses import replace
from typing import TypeVar

import numpy as np
import torch

from hsrec_geo.data import Corpus, fact_types
from hsrec_geo.errors import InputError
from hsrec_geo.io import Report
from hsrec_geo.transforms.core import core_edges

C = TypeVar("C", bound=Corpus)


def require_facts(corpus: C) -> C:
    """Drops the items that have no facts, with their events."""
    items = corpus.facts.degrees(len(corpus.items), len(corpus.entities))[0] > 0
    if not items.any():
        raise InputError("require_facts=True leaves nothing: give facts with kg= or items=")
    return keep(corpus, items[corpus.interactions.item.numpy()], items, "require_facts=True")


def k_core(corpus: C, min_count: int) -> C:
    """Keeps the largest part in which every user and every item has ``min_count`` events."""
    user, item = corpus.interactions.user.numpy(), corpus.interactions.item.numpy()
    least = np.full(len(corpus.users) + len(corpus.items), min_count)
    events = core_edges(user, len(corpus.users) + item, least)
    items = np.bincount(item[events], minlength=len(corpus.items)) >= min_count
    return keep(corpus, events, items, f"min_count={min_count}")


def keep(corpus: C, events: np.ndarray, items: np.ndarray, why: str) -> C:
    """Keeps the events and items under two masks, and the users and facts that go with them."""
    if not events.any():
        raise InputError(f"{why} leaves none of the {len(events):,} events")
    interactions = corpus.interactions.select(events)
    users = np.bincount(interactions.user.numpy(), minlength=len(corpus.users)) > 0
    facts, gone = corpus.facts, np.flatnonzero(~items)
    stated = ~(np.isin(facts.head, gone) | np.isin(facts.tail, gone))
    entities = facts[stated].degrees(len(items), len(corpus.entities))[1] > 0

    features, report = corpus.features, Report()
    for what, kept in {"users": users, "items": items, "events": events, "facts": stated}.items():
        report.drop(int((~kept).sum()), what, why, asked=True)
    corpus = corpus.rebuild(
        replace(
            interactions,
            user=torch.from_numpy(_numbers(users))[interactions.user],
            item=torch.from_numpy(_numbers(items))[interactions.item],
        ),
        facts[stated].renumber(_numbers(items), ~_numbers(entities)),
        None if features is None else features[torch.from_numpy(items)],
        users=corpus.users.select(users),
        items=corpus.items.select(items),
        entities=corpus.entities.select(entities),
        titles=corpus.titles[items],
        texts=corpus.texts[items],
        available=corpus.available[items],
        report=corpus.report + report,
    )
    for edge_type in fact_types(corpus.graph):
        if not corpus.graph[edge_type].num_edges:
            del corpus.graph[edge_type]
    return corpus


def _numbers(kept: np.ndarray) -> np.ndarray:
    return kept.cumsum() - 1
