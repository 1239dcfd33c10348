"""Whether the event that an explanation ranks first is the one that the score depends on.

    python -m benchmarks.accuracy.faithfulness --model DIR

For each sampled user, the top recommendation is explained, and the event at the start of its
strongest path is removed from the history. The fall in the item's score is compared with the mean
fall over removing each event that the model read, the named one included: what a random choice
gives on average. Users with one event, or whom no path helped, are counted and left out.
"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from benchmarks.records import record
from hsrec_geo import Recommender
from hsrec_geo.loader import Histories, Query
from hsrec_geo.serving import ask


def falls(model: Recommender, history: Histories, item: int) -> np.ndarray:
    """How far the item's score falls without each event that the model reads, oldest first."""
    length = int(history.length)
    read = min(length, model.model.config.max_length)
    # Row r lacks one event; an older one moves into the window, as it would in use.
    kept = torch.arange(length - 1).repeat(read, 1)
    kept += kept >= torch.arange(length - read, length).unsqueeze(1)
    start = torch.arange(read) * (length - 1)
    events = history.events[kept.flatten() + history.start]
    user, timed = history.user.expand(read), history.timed.expand(read)
    ranker = model.trained.filtering(False)
    without = ranker.scores(Query(Histories(events, user, start, start + length - 1, timed)))
    return (ranker.scores(Query(history))[0, item] - without[:, item]).numpy()


def trial(model: Recommender, user: str) -> tuple[float, float, float] | None:
    """The fall without the named event, without a random one, and without the latest."""
    report = model.explain(user, k=1)
    if len(report.history) < 2 or not report.explanations:
        return None
    (top,) = report.explanations
    if not top.helpful_paths:
        return None
    item = int(model.trained.corpus.items.indices(top.item.id)[0])
    fall = falls(model, ask(model.trained, user).history, item)
    source = top.paths[0].nodes[1]
    named = max(place for place, event in enumerate(report.history) if event.item == source)
    return fall[named], fall.mean(), fall[-1]


def main() -> None:
    """Measures, prints and records."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, required=True, help="saved by `hsrec train`")
    parser.add_argument("--users", type=int, default=2000, help="how many to sample")
    parser.add_argument("--name", default="beauty", help="of the data, for the result's file")
    arguments = parser.parse_args()

    model, rng = Recommender.load(arguments.model, device="cpu"), np.random.default_rng(0)
    users = rng.permutation(ask(model.trained).ids)[: arguments.users]
    trials = np.array([result for user in users if (result := trial(model, user))], float)
    if not len(trials):
        parser.exit(1, "no path helped any user's top recommendation\n")
    named, random, latest = trials.mean(0)
    resampled = trials[rng.integers(len(trials), size=(1000, len(trials)))].mean(1)
    result = {
        "data": arguments.name,
        "settings": asdict(model.model.config),
        "users": len(users),
        "users_measured": len(trials),
        "mean_fall": {"named": named, "random": random, "latest": latest},
        "ratio": named / random,
        "ratio_95": np.quantile(resampled[:, 0] / resampled[:, 1], [0.025, 0.975]).tolist(),
        "named_beats_random": float((trials[:, 0] > trials[:, 1]).mean()),
    }
    print(json.dumps(result, indent=1))
    record(f"faithfulness-{arguments.name}", result)


if __name__ == "__main__":
    main()
