"""How well items with few events, or none, are recommended."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from hsrec_geo.evaluation import Cases, rank_targets, summarise
from hsrec_geo.loader import Query
from hsrec_geo.ranking import EXCLUDED, Ranker, ranks
from hsrec_geo.sampler import FactGraph
from hsrec_geo.transforms import Split

COLD_SHARE = 0.1
POPULARITY_BANDS = ((0, 4), (5, 9), (10, 19), (20, 49), (50, 10**9))


def hide_items(split: Split, seed: int) -> tuple[Split, Tensor]:
    """The split without a tenth of the items in training or validation, and those items."""
    count = len(split.data.items)
    cold = torch.randperm(count, generator=torch.Generator().manual_seed(seed)) < COLD_SHARE * count
    warm = ~cold[split.data.interactions.item]
    return replace(split, train=split.train & warm, valid=split.valid & warm), cold


def measure_cold(ranker: Ranker, split: Split, cold: Tensor) -> dict[str, Any]:
    """Figures for the test events whose item is cold, beside a count of shared entities."""
    cases = Cases.of(split.data, split.test & cold[split.data.interactions.item])
    facts = FactGraph(split.data.graph)
    adjacency = torch.zeros(facts.num_nodes, facts.num_nodes, dtype=torch.bool)
    adjacency[torch.repeat_interleave(facts.rowptr.diff()), facts.col] = True
    entities = adjacency[: facts.num_items, facts.num_items :].float()
    coins = torch.Generator().manual_seed(0)

    places: dict[str, list[Tensor]] = {"among_cold": [], "shared_entities": [], "catalogue": []}
    listed = 0
    for rows in ranker.chunks(cases.query):
        histories, target = cases.histories[rows], cases.item[rows].unsqueeze(1)
        scores = ranker.scores(Query(histories))
        row, item = histories.seen()
        profile = torch.zeros(len(scores), facts.num_entities).index_add_(0, row, entities[item])
        # Counts tie often. Breaking ties by lot spares the baseline the evaluator's worst case.
        shared = profile @ entities.T + torch.rand(scores.shape, generator=coins) / 2
        shared = shared.masked_fill(scores == EXCLUDED, EXCLUDED)
        places["among_cold"].append(ranks(scores[:, cold], scores.gather(1, target)[:, 0]))
        places["shared_entities"].append(ranks(shared[:, cold], shared.gather(1, target)[:, 0]))
        places["catalogue"].append(ranks(scores, scores.gather(1, target)[:, 0]))
        listed += int(cold[scores.topk(10).indices].any(1).sum())
    return {
        "items": int(cold.sum()),
        "users": len(cases),
        "lists_with_a_cold_item": listed / len(cases),
    } | {name: summarise(cases.row, torch.cat(parts)) for name, parts in places.items()}


def by_popularity(ranker: Ranker, split: Split) -> list[dict[str, Any]]:
    """Whole-catalogue test figures, by the target's number of training events."""
    cases = Cases.of(split.data, split.test)
    place, events = rank_targets(ranker, cases).full, ranker.model.popularity[cases.item]
    bands = [(low, (low <= events) & (events <= high)) for low, high in POPULARITY_BANDS]
    return [
        {"from": low, "targets": int(band.sum())} | summarise(cases.row[band], place[band])
        for low, band in bands
        if band.any()
    ]
