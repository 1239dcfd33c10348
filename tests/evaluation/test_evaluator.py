import json
import math
from dataclasses import replace

import pytest
import torch

from hsrec_geo import Dataset
from hsrec_geo.datasets import synthetic
from hsrec_geo.errors import InputError
from hsrec_geo.evaluation import Cases, evaluate, evaluator, rank_targets, sample_negatives
from hsrec_geo.ranking import EXCLUDED, Ranker, top_k
from hsrec_geo.ranking import scorer as scorer_module


def held_out(data, name="last-step"):
    split = data.split(name)
    return split, split.test


def reseeded(ranker, seed):
    ranker.model.config = replace(ranker.model.config, seed=seed)
    return ranker


@pytest.fixture(scope="module")
def baskets():
    """Orders of up to three items, with repeats."""
    events, facts, _ = synthetic(users=14, items=30, mean_length=14, repeats=0.2)
    events["time"] = 1_700_000_000 + events.groupby("user").cumcount() // 3
    return Dataset.from_frames(events, facts)


@pytest.mark.parametrize("name", ["popular", "sasrec"])
@pytest.mark.parametrize("filter_seen", [False, True])
@pytest.mark.parametrize("rows_at_once", [1, 4, 100])
def test_ranks_agree_with_a_loop(
    baskets, random_model, monkeypatch, name, filter_seen, rows_at_once
):
    monkeypatch.setattr(scorer_module, "CHUNK_SCORES", rows_at_once * len(baskets.items))
    monkeypatch.setattr(scorer_module, "FEWEST_ROWS", 1)
    ranker = Ranker(random_model(name, baskets), filter_seen)
    cases = Cases.of(baskets, baskets.split("last-step").test)
    negatives = sample_negatives(baskets.graph, cases.histories.user, 18, seed=0)
    assert (negatives < 0).any()
    assert len(cases.row) > len(cases)

    full, sampled, table = [], [], ranker.scores(cases.query).tolist()
    for row, item in zip(cases.row.tolist(), cases.item.tolist(), strict=True):
        scores = table[row]
        rivals = [n for n in negatives[row].tolist() if n >= 0] + cases.item[
            cases.row == row
        ].tolist()
        for places, among in ((full, range(len(scores))), (sampled, rivals)):
            ahead = sum(scores[other] >= scores[item] for other in among if other != item)
            places.append(math.inf if scores[item] == EXCLUDED else 1 + ahead)
    placed = rank_targets(ranker, cases, negatives)
    assert (placed.full.tolist(), placed.sampled.tolist()) == (full, sampled)


@pytest.mark.parametrize("name", ["sasrec", "hsrec-paper", "hsrec"])
def test_the_evaluated_place_is_the_place_in_the_served_list(baskets, random_model, name):
    ranker = Ranker(random_model(name, baskets), filter_seen=True)
    cases, served = Cases.of(baskets, baskets.split("last-step").test), []
    for row in range(len(cases)):
        _, place, item, _ = top_k(ranker.scores(cases.query[row : row + 1]), 1000)
        places = dict(zip(item.tolist(), place.tolist(), strict=True))
        served += [places.get(item, math.inf) for item in cases.item[cases.row == row].tolist()]
    assert rank_targets(ranker, cases).full.tolist() == served


def test_figures_of_a_case_worked_by_hand(orders, random_model):
    data = orders("a b c", "a b d", "a b", "a c", "c e")
    split = data.split("last-step")
    # Training counts are a 4, c 2, b 1, e 1 and d 0. With a and b seen, c is first and d third.
    ranker = Ranker(random_model("popular", data, split.train), filter_seen=True)
    result = evaluate(ranker, split, split.test)
    assert result.keys() == {"users", "sampled", "full", "filtered_targets"}
    assert result["users"] == 2
    assert result["full"]["ndcg@10"] == pytest.approx((1 + 1 / 2) / 2)
    assert result["full"]["mrr@10"] == pytest.approx((1 + 1 / 3) / 2)
    assert result["sampled"].items() < result["full"].items()
    one_negative = evaluate(ranker, split, split.test, negatives=1)
    assert one_negative["sampled"]["mrr@10"] == pytest.approx((1 + 1 / 2) / 2)
    assert json.loads(json.dumps(result, allow_nan=False)) == result


def test_constant_scores_rank_last(orders, random_model):
    data = orders(" ".join("abcdefghijklmnopqrstuvwxyz"), "a b c")
    model = random_model("popular", data)
    model.popularity.fill_(1)
    result = evaluate(Ranker(model, filter_seen=False), *held_out(data))
    assert result["full"]["hr@20"] == 0
    assert result["sampled"]["hr@20"] == 0.5, "the first user has touched every item"


def test_a_repeated_target_is_ranked_or_else_counted(orders, random_model):
    data = orders("a b a", "a b c")
    model = random_model("popular", data)
    ranked = evaluate(Ranker(model, filter_seen=False), *held_out(data))
    assert (ranked["full"]["hr@5"], ranked["filtered_targets"]) == (1, 0)
    filtered = evaluate(Ranker(model, filter_seen=True), *held_out(data))
    assert (filtered["full"]["hr@5"], filtered["sampled"]["hr@5"]) == (0.5, 0.5)
    assert filtered["filtered_targets"] == 1


def test_every_model_meets_the_same_negatives(baskets, random_model, monkeypatch):
    met = []

    def spy(ranker, cases, negatives):
        met.append(negatives)
        return rank_targets(ranker, cases, negatives)

    monkeypatch.setattr(evaluator, "rank_targets", spy)
    for name, seed in [("popular", 1), ("hsrec", 1), ("hsrec", 2)]:
        ranker = Ranker(random_model(name, baskets), filter_seen=False)
        evaluate(reseeded(ranker, seed), *held_out(baskets), negatives=5)
    assert torch.equal(met[0], met[1])
    assert not torch.equal(met[1], met[2])


def test_tied_targets_are_also_reported_apart(orders, random_model):
    data = orders("a b cd", "a b c", "b c a", "a c")
    ranker = Ranker(random_model("popular", data), filter_seen=False)
    result = evaluate(ranker, *held_out(data, "last-event"))
    assert (result["users"], result["tied"]["users"], result["untied"]["users"]) == (3, 1, 2)
    assert (result["tied"]["full"]["mrr@5"], result["untied"]["full"]["mrr@5"]) == (1 / 4, 1 / 2)


def test_nothing_held_out_is_an_error(orders, random_model):
    data = orders("a b", "abc")
    with pytest.raises(InputError, match="nothing is held out"):
        evaluate(Ranker(random_model("popular", data)), *held_out(data))
