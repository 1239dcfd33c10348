"""Joint completion of Beauty's graph: what it does to recommendations, and how well it completes.

    python -m benchmarks.accuracy.completion --data DIR [--device cuda]

A share of the facts is removed. `hsrec` trains on the rest, with each scorer's loss and with none.
Half of the removed facts are the test. The other half chooses the rate and the stopping point of
the same scorer trained alone; the joint model stops, as ever, by its recommendations.
"""

import argparse
import copy
from pathlib import Path

import torch
from torch import Tensor

from benchmarks.accuracy.plan import NO_COUNTS
from benchmarks.data_sets import load
from benchmarks.records import Result, record_missing
from hsrec_geo import Recommender
from hsrec_geo.data import Corpus
from hsrec_geo.evaluation.completion import evaluate_completion, held_out_facts
from hsrec_geo.models import HSRecConfig
from hsrec_geo.models.completion import Completion
from hsrec_geo.nn import Table
from hsrec_geo.sampler import FactGraph
from hsrec_geo.transforms import drop_facts, split

SHARES = (0.05, 0.5)
SCORERS = ("transe", "distmult", "complex", "rotate")
RATES, ROUND, PATIENCE = (0.001, 0.003, 0.01), 200, 3


def joint(data: Corpus, scorer: str, valid: Tensor, test: Tensor, device: str) -> Result:
    """Trains the recommender, with this scorer's loss or with `none`."""
    events = split(data, "last-event")
    model = Recommender("hsrec", completion=scorer, device=device, **NO_COUNTS).fit(events)
    result = model.evaluate(events)
    if scorer != "none":
        result["facts"] = evaluate_completion(model.model.completion, test, valid)
    return result


def alone(data: Corpus, scorer: str, valid: Tensor, test: Tensor, device: str) -> Result:
    """Trains the scorer on vectors of its own, of the same size, at each rate."""
    facts, best = FactGraph(data.graph), {"mrr": -1.0}
    for rate in RATES:
        torch.manual_seed(0)
        nodes = Table(facts.num_nodes, 64)
        both = torch.nn.ModuleList([nodes, Completion(scorer, nodes, facts)]).to(device)
        optimizer, curve = torch.optim.Adam(both.parameters(), rate, fused=True), []
        while not curve or max(curve) in curve[-PATIENCE:]:
            for _ in range(ROUND):
                both[1].loss(HSRecConfig.completion_facts).backward()
                optimizer.step()
                optimizer.zero_grad()
            curve.append(evaluate_completion(both[1], valid, test)["mrr"])
            if curve[-1] > best["mrr"]:
                best = {"mrr": curve[-1], "rate": rate, "steps": ROUND * len(curve)}
                kept = copy.deepcopy(both)
    return {"valid": best, "facts": evaluate_completion(kept[1], test, valid)}


def main() -> None:
    """Measures and records each piece that has no result."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of the data sets")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--only", default="", help="the pieces whose name holds this text")
    arguments = parser.parse_args()

    torch.set_num_threads(1)
    whole = load("beauty", arguments.data)
    for share in SHARES:
        data = drop_facts(whole, share, seed=0)
        removed = held_out_facts(data, whole)[0]
        lots = torch.randperm(removed.size(1), generator=torch.Generator().manual_seed(0))
        valid, test = removed[:, lots].chunk(2, dim=1)
        pieces = [(joint, "none"), *((way, name) for name in SCORERS for way in (joint, alone))]
        for way, scorer in pieces:
            if arguments.only in (name := f"completion/{share}/{way.__name__}-{scorer}"):
                record_missing(name, way, data, scorer, valid, test, arguments.device)


if __name__ == "__main__":
    main()
