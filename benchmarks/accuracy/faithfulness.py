"""Whether the events that an explanation names are those that the score depends on.

    python -m benchmarks.accuracy.faithfulness --model DIR

For each sampled user, the top recommendation is explained, and the past item that it names first is
removed from the history, with all its events. The fall in the score is compared with the mean fall
over removing each item that the model read: what a random choice gives on average. Users with one
item, or whom no past item helped, are counted and left out.

`terms` does the same for the past item that gives most through each term. For `repeat` that is the
recommended item itself. For `trend`, everyone's events with it leave the last tenth of the log.
"""

import argparse
import json
from collections import Counter, defaultdict
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchmarks.records import record
from hsrec_geo import Recommender
from hsrec_geo.counts import Counts, Log
from hsrec_geo.counts.tallies import LogTallies
from hsrec_geo.explain import Explanation
from hsrec_geo.explain.reasons import NEGLIGIBLE
from hsrec_geo.loader import Histories, Query
from hsrec_geo.serving import ask

TREND_TRIALS = 200
"""Each of these counts the log anew."""


def score(model: Recommender, query: Query, item: int) -> np.ndarray:
    """The item's exact score for each row."""
    return model.trained.filtering(False).scores(query, torch.tensor([item]))[:, 0].numpy()


def falls(model: Recommender, query: Query, item: int, removed: list[int]) -> dict[int, float]:
    """How far the score falls without each of some items. Older events move up, as in use."""
    rows, history = query[torch.zeros(len(removed), dtype=torch.long)], query.history
    kept = history.events.item != torch.tensor(removed).unsqueeze(1)
    end = kept.sum(1).cumsum(0)
    events = history.events[kept.nonzero()[:, 1]]
    without = Histories(events, rows.history.user, end - kept.sum(1), end, rows.history.timed)
    fall = score(model, query, item) - score(model, replace(rows, history=without), item)
    return dict(zip(removed, fall.tolist(), strict=True))


def trend_fall(model: Recommender, query: Query, item: int) -> float:
    """How far the score falls without the item's events in the last tenth of the log."""
    counts, log = query.counts, query.counts.log
    kept = (log.item != item) | (log.time < log.times[len(log) * 9 // 10])
    columns = (x[kept] for x in (log.user, log.item, log.time, log.step, log.target))
    fewer = Counts.of(
        LogTallies(Log(*columns, log.num_items), counts.logged.half_lives), counts.words
    )
    return float((score(model, query, item) - score(model, replace(query, counts=fewer), item))[0])


def claims(why: Explanation) -> dict[str, tuple[str, float]]:
    """The item that is said to give most, and how much: through each term, and in ``all``."""
    shares = defaultdict(Counter, repeat=Counter({why.item.id: why.repeat}))
    shares["all"][why.item.id] = why.repeat
    for path in why.paths:
        for term in (path.term, "all"):
            shares[term][path.nodes[1].id] += path.contribution
    best = {term: own.most_common(1)[0] for term, own in shares.items()}
    return {term: claim for term, claim in best.items() if claim[1] >= NEGLIGIBLE}


def trials(model: Recommender, users: np.ndarray) -> dict[str, np.ndarray]:
    """By term, rows of the claimed share and of the falls: named, random and latest."""
    numbers, found = model.trained.corpus.items.indices, defaultdict(list)
    for user in users:
        report, query = model.explain(user, k=1), Query.of(ask(model.trained, user))
        read = numbers([event.item.id for event in report.history]).tolist()
        if len(set(read)) < 2 or not report.explanations:
            continue
        (why,) = report.explanations
        item, named = int(numbers(why.item.id)[0]), claims(why)
        source = {term: int(numbers(claim[0])[0]) for term, claim in named.items()}
        fall = falls(model, query, item, sorted({*read, *source.values()}))
        controls = np.mean([fall[own] for own in set(read)]), fall[read[-1]]
        for term, (_, share) in named.items():
            found[term].append((share, fall[source[term]], *controls))
        if why.terms.get("trend", 0) >= NEGLIGIBLE and len(found["trend"]) < TREND_TRIALS:
            found["trend"].append((why.terms["trend"], trend_fall(model, query, item), *controls))
    return {term: np.array(rows) for term, rows in found.items()}


def summary(rows: np.ndarray, rng: np.random.Generator) -> dict[str, Any]:
    """The means of one term's trials, and how they compare."""
    claimed, named, random, latest = rows.mean(0)
    resampled = rows[rng.integers(len(rows), size=(1000, len(rows)))].mean(1)
    varies = rows[:, :2].std(0).all()
    return {
        "users_measured": len(rows),
        "mean_claimed": claimed,
        "mean_fall": {"named": named, "random": random, "latest": latest},
        "ratio": named / random,
        "ratio_95": np.quantile(resampled[:, 1] / resampled[:, 2], [0.025, 0.975]).tolist(),
        "named_beats_random": float((rows[:, 1] > rows[:, 2]).mean()),
        "claim_fall_correlation": np.corrcoef(rows[:, :2].T)[0, 1] if varies else None,
    }


def main() -> None:
    """Measures, prints and records."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, required=True, help="saved by `hsrec train`")
    parser.add_argument("--users", type=int, default=2000, help="how many to sample")
    parser.add_argument("--name", default="beauty", help="of the data, for the result's file")
    arguments = parser.parse_args()

    model, rng = Recommender.load(arguments.model, device="cpu"), np.random.default_rng(0)
    users = rng.permutation(ask(model.trained).ids)[: arguments.users]
    terms = {term: summary(rows, rng) for term, rows in trials(model, users).items()}
    if "all" not in terms:
        parser.exit(1, "no past item helped any user's top recommendation\n")
    about = {"data": arguments.name, "settings": asdict(model.model.config), "users": len(users)}
    result = about | terms.pop("all") | {"terms": terms}
    print(json.dumps(result, indent=1))
    record(f"faithfulness-{arguments.name}", result)


if __name__ == "__main__":
    main()
