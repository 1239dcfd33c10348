"""What holds for the training of every model of the registry."""

import math
import random
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd
import pytest
import torch
from torch.testing import assert_close

from hsrec_geo import Dataset
from hsrec_geo.evaluation import evaluate
from hsrec_geo.loader import Histories, Query
from hsrec_geo.models import MODELS, Baseline, Popular
from hsrec_geo.models.config import Loss
from hsrec_geo.ranking import Ranker
from hsrec_geo.store import load_checkpoint

LEARNERS = [name for name in MODELS if not issubclass(MODELS[name][0], Popular | Baseline)]
EXACT = {"atol": 0, "rtol": 0}
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
QUICK = {"dim": 16, "dropout": 0, "learning_rate": 0.02, "batch_events": 64, "patience": 99}


def served(model, data):
    return Ranker(model, False).scores(Query(Histories.from_graph(data.graph, data.timed)))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
@pytest.mark.parametrize(
    ("name", "loss"),
    [(name, "softmax") for name in LEARNERS]
    + [("sasrec", loss) for loss in get_args(Loss) if loss != "softmax"],
)
def test_learns_a_planted_pattern(train, ring, clubs, name, loss, device):
    data = clubs if MODELS[name][0].needs_ids else ring
    split = data.split()
    negatives = 1 if loss in ("bce", "bpr") else 16
    model, outcome = train(
        name,
        split,
        loss=loss,
        negatives=negatives,
        epochs=12 if negatives == 1 else 8,
        device=device,
        **QUICK,
    )
    assert evaluate(Ranker(model), split, split.test, negatives=1)["full"]["mrr@10"] > 0.7
    assert outcome.epochs[-1].loss < outcome.epochs[0].loss
    assert (model.device.type, model.training) == (device, False)


@pytest.mark.parametrize("name", MODELS)
def test_the_seed_alone_decides_and_global_generators_are_left_alone(train, typed_shop, name):
    def states():
        legacy = np.random.get_state()  # noqa: NPY002
        return torch.get_rng_state().tolist(), random.getstate(), legacy[1].tolist(), legacy[2]

    split, before = typed_shop.split("last-step"), states()
    first = train(name, split, seed=1)[0].state_dict()
    assert states() == before
    torch.manual_seed(123)
    assert_close(train(name, split, seed=1)[0].state_dict(), first, **EXACT)
    if name in LEARNERS:
        other = train(name, split, seed=2)[0].state_dict()
        assert not all(torch.equal(first[key], other[key]) for key in first)


@pytest.mark.parametrize("name", [*LEARNERS, "popular"])
def test_held_out_items_reach_no_weight(train, typed_shop, name, tmp_path):
    split, events = typed_shop.split("last-step"), typed_shop.interactions
    swapped = torch.where(split.train, events.item, (events.item * 7 + 1) % 40)
    other = replace(split, data=typed_shop.rebuild(replace(events, item=swapped)))
    found = []
    for number, given in enumerate([split, other]):
        file = tmp_path / str(number)
        model, _ = train(name, given, epochs=2, checkpoint=file)
        # Which epoch is kept is for validation to say, so it is the latest that must agree.
        latest = (
            load_checkpoint(file)["trainer"]["average"] if name in LEARNERS else model.state_dict()
        )
        found.append((model.config, latest))
    assert found[0][0] == found[1][0]
    assert_close(found[0][1], found[1][1], **EXACT)


@pytest.mark.parametrize("name", LEARNERS)
def test_a_resumed_run_is_bit_identical(train, typed_shop, name, tmp_path):
    split, settings = (
        typed_shop.split("last-step"),
        {"dropout": 0.2, "batch_events": 80, "max_length": 5},
    )
    whole, straight = train(name, split, epochs=3, checkpoint=tmp_path / "a", **settings)
    _, begun = train(name, split, epochs=1, checkpoint=tmp_path / "b", **settings)
    model, resumed = train(
        name, split, epochs=3, checkpoint=tmp_path / "b", resume=True, **settings
    )

    assert resumed.epochs[0] == begun.epochs[0]
    assert [(e.loss, e.ndcg) for e in resumed.epochs] == [(e.loss, e.ndcg) for e in straight.epochs]
    assert_close(model.state_dict(), whole.state_dict(), **EXACT)
    latest = [load_checkpoint(tmp_path / run)["trainer"]["average"] for run in "ab"]
    assert_close(*latest, **EXACT)


@pytest.fixture(scope="module")
def unablated(train, typed_shop):
    return {
        name: train(name, typed_shop.split("last-step"), epochs=2)[0]
        for name in ("hsrec", "hsrec-paper")
    }


@pytest.mark.parametrize(
    ("name", "setting", "values"),
    [
        *[("hsrec", "loss", [loss]) for loss in ("bce", "bpr", "sampled-softmax")],
        *[
            ("hsrec", setting, [False, True])
            for setting in (
                "entity_attention",
                "interaction_attention",
                "user_embedding",
                "item_encoder",
                "candidate_paths",
                "time_gaps",
                "item_bias",
                "filter_seen",
            )
        ],
        ("hsrec", "fusion", ["concat", "residual"]),
        ("hsrec", "positions", ["learned", "distance"]),
        ("hsrec", "max_hops", [5, 3]),
        ("hsrec", "num_paths", [1, 3]),
        ("hsrec", "num_links", [2, 16]),
        ("hsrec-paper", "entity_attention", [False, True]),
        ("hsrec-paper", "interaction_attention", [False, True]),
        ("hsrec-paper", "activation", ["gelu", "tanh"]),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_every_ablation_trains_and_makes_a_difference(
    train, typed_shop, unablated, name, setting, values
):
    usual = unablated[name]
    value = next(value for value in values if value != getattr(usual.config, setting))
    model, outcome = train(name, typed_shop.split("last-step"), epochs=2, **{setting: value})
    assert getattr(model.config, setting) == value
    assert all(0 < epoch.loss < math.inf for epoch in outcome.epochs)
    assert not torch.equal(served(model, typed_shop), served(usual, typed_shop))


TINY = {
    "one user": ("uuuu", "abcd", [1, 2, 3, 4]),
    "one item": ("uuuvv", "aaaaa", [1, 2, 3, 1, 2]),
    "one timestamp": ("uuuvv", "abcca", [1] * 5),
    "two events": ("uu", "ab", [1, 2]),
    "no times": ("uuuvvw", "abccab", None),
}


@pytest.mark.parametrize("name", [*LEARNERS, "popular"])
@pytest.mark.parametrize("graph", [False, True], ids=["no graph", "one fact"])
@pytest.mark.parametrize("case", TINY)
def test_tiny_data_trains_and_serves(train, name, graph, case):
    users, items, times = TINY[case]
    events = pd.DataFrame({"user": list(users), "item": list(items), "time": times}).dropna(axis=1)
    facts = pd.DataFrame({"head": ["a"], "relation": ["brand"], "tail": ["acme"]})
    data = Dataset.from_frames(events, facts if graph else None)
    scores = served(train(name, data.split())[0], data)
    assert scores.shape == (len(set(users)), len(set(items)))
    assert scores.isfinite().all()


@pytest.mark.parametrize("name", ["popular", "sasrec", "hsrec"])
def test_the_order_of_an_orders_rows_changes_no_figure_beyond_noise(train, name):
    # Each order is three of a shelf's four items, and the user's next one is from the next shelf.
    rng = np.random.default_rng(0)
    rows = [
        (user, f"i{4 * ((user + order) % 8) + place:02}", 1_700_000_000 + order)
        for user in range(48)
        for order in range(4)
        for place in rng.permutation(4)[:3]
    ]
    events, figures = pd.DataFrame(rows, columns=["user", "item", "time"]), []
    for frame in (events, events.sort_values("item")):
        split = Dataset.from_frames(frame).split("last-step")
        model, _ = train(name, split, loss="softmax", epochs=6, **QUICK)
        assert model.config.shuffle_ties
        figures.append(evaluate(Ranker(model), split, split.test, negatives=1)["full"])
    assert figures[0]["hr@5"] == pytest.approx(figures[1]["hr@5"], abs=0.15 * (name in LEARNERS))
    assert name not in LEARNERS or figures[0]["hr@5"] > 0.6
