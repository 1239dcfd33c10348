import math
import statistics

import pytest
import torch

from hsrec_geo.evaluation import CUTOFFS, summarise, user_metrics

PLACES = {0: [1], 2: [5], 3: [6], 4: [math.inf], 7: [21, 3, 10], 8: list(range(1, 26)), 9: [20, 11]}
ROW = torch.tensor([user for user, places in PLACES.items() for _ in places])
RANK = torch.tensor([place for places in PLACES.values() for place in places]).double()


def slow(metric, places, k):
    found = [place for place in places if place <= k]
    ideal = sum(1 / math.log2(n + 2) for n in range(min(k, len(places))))
    return {
        "hr": float(bool(found)),
        "recall": len(found) / len(places),
        "precision": len(found) / k,
        "ndcg": sum(1 / math.log2(place + 1) for place in found) / ideal,
        "mrr": 1 / min(found, default=math.inf),
    }[metric]


@pytest.mark.parametrize("k", CUTOFFS)
@pytest.mark.parametrize("metric", ["hr", "recall", "precision", "ndcg", "mrr"])
def test_agrees_with_a_loop(metric, k):
    name, expected = f"{metric}@{k}", [slow(metric, places, k) for places in PLACES.values()]
    assert user_metrics(ROW, RANK)[name].tolist() == pytest.approx(expected)
    summary = summarise(ROW, RANK)
    assert summary[name] == pytest.approx(statistics.mean(expected))
    assert summary[f"{name}_se"] == pytest.approx(statistics.stdev(expected) / math.sqrt(7))


def test_one_user_has_no_standard_error():
    summary = summarise(torch.tensor([4]), torch.tensor([3.0]))
    assert (summary["ndcg@10"], summary["ndcg@10_se"]) == (0.5, 0)
