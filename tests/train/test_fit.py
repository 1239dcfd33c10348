import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from torch.testing import assert_close

from hsrec_geo import Dataset
from hsrec_geo.datasets import synthetic
from hsrec_geo.errors import InputError
from hsrec_geo.evaluation import evaluate
from hsrec_geo.loader import Histories, Query
from hsrec_geo.models import Domain, build
from hsrec_geo.ranking import Ranker
from hsrec_geo.store import load_checkpoint
from hsrec_geo.train import Objective, fit
from hsrec_geo.train.trainer import Trainer

EXACT = {"atol": 0, "rtol": 0}
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.fixture
def split(ring):
    return ring.split("last-step")


@pytest.fixture
def judge(monkeypatch):
    """Dictates each epoch's validation figure, and collects the weights that were judged."""

    def judge(*figures):
        judged = []

        def validate(loop):
            judged.append({name: x.clone() for name, x in loop.average.model.state_dict().items()})
            return figures[len(judged) - 1]

        monkeypatch.setattr(Trainer, "validate", validate)
        return judged

    return judge


def interrupt_when(monkeypatch, condition):
    forward = Objective.forward

    def interrupted(self, lesson):
        if condition():
            raise KeyboardInterrupt
        return forward(self, lesson)

    monkeypatch.setattr(Objective, "forward", interrupted)


def test_patience_ends_training_and_the_best_epoch_is_kept(train, split, judge):
    judged = judge(0.1, 0.05, 0.3, 0.3, 0.2, 0.9)
    model, outcome = train("sasrec", split, epochs=50, patience=2)
    assert (len(outcome.epochs), outcome.best_epoch, outcome.interrupted) == (5, 3, False)
    assert_close(model.state_dict(), judged[2], **EXACT)


def test_validation_finding_nothing_yet_does_not_end_training(train, split, judge):
    judged = judge(0.0, 0.0, 0.0, 0.0)
    model, outcome = train("sasrec", split, epochs=4, patience=2)
    assert outcome.best_epoch == 4
    assert_close(model.state_dict(), judged[3], **EXACT)


def test_without_validation_every_epoch_runs_and_the_last_is_kept(train, split):
    unjudged = replace(split, valid=torch.zeros_like(split.valid))
    _, outcome = train("sasrec", unjudged, epochs=3, patience=1)
    assert ([epoch.ndcg for epoch in outcome.epochs], outcome.best_epoch) == ([None] * 3, 3)


def test_the_validation_figure_is_that_of_the_returned_model(train, split):
    model, outcome = train("hsrec-paper", split, epochs=3, batch_events=64, average=0.5)
    figure = evaluate(Ranker(model), split, split.valid, negatives=1)["full"]["ndcg@10"]
    assert figure == pytest.approx(outcome.epochs[outcome.best_epoch - 1].ndcg)


@pytest.mark.parametrize("average", [0, 1])
def test_the_kept_weights_range_from_the_latest_to_the_mean_of_all(train, split, tmp_path, average):
    file, weights = tmp_path / "run", []
    for epochs in (1, 2, 3):
        settings = {"epochs": epochs, "average": average, "batch_events": 10**6}
        train("sasrec", split, checkpoint=file, resume=epochs > 1, **settings)
        state = load_checkpoint(file)["trainer"]
        weights.append(state["model"]["nodes.weight"])
    assert_close(state["average"]["nodes.weight"], sum(weights) / 3 if average else weights[-1])


def test_ctrl_c_keeps_the_best_epoch(train, split, judge, monkeypatch, caplog):
    judged = judge(0.1, 0.3, 0.2)
    interrupt_when(monkeypatch, lambda: len(judged) == 3)
    model, outcome = train("sasrec", split, epochs=50, patience=50)
    assert (len(outcome.epochs), outcome.best_epoch, outcome.interrupted) == (3, 2, True)
    assert_close(model.state_dict(), judged[1], **EXACT)
    assert "epoch 2" in caplog.text


def test_ctrl_c_in_the_first_epoch_has_nothing_to_keep(train, split, monkeypatch):
    interrupt_when(monkeypatch, lambda: True)
    state = torch.get_rng_state()
    with pytest.raises(KeyboardInterrupt):
        train("sasrec", split)
    assert torch.equal(torch.get_rng_state(), state)


def test_a_loss_that_is_no_number_ends_training(train, split, monkeypatch):
    forward = Objective.forward
    monkeypatch.setattr(Objective, "forward", lambda *given: forward(*given) * torch.nan)
    outcome = train("sasrec", split)[1]
    assert (outcome.diverged, outcome.epochs) == (True, [])


def test_weights_that_the_last_step_spoils_are_not_kept(train, split, monkeypatch):
    def spoilt(*given):
        losses.append(forward(*given))
        losses[-1].register_hook(lambda grad: grad * (torch.nan if len(losses) == 2 else 1))
        return losses[-1]

    losses, forward = [], Objective.forward
    monkeypatch.setattr(Objective, "forward", spoilt)
    unjudged = replace(split, valid=torch.zeros_like(split.valid))
    model, outcome = train("sasrec", unjudged, epochs=2, batch_events=1000)
    assert (outcome.diverged, outcome.best_epoch) == (True, 1)
    assert all(weight.isfinite().all() for weight in model.parameters())


def test_only_the_same_run_can_be_resumed(train, split, tmp_path, caplog):
    run = {"checkpoint": tmp_path / "run", "resume": True}
    train("sasrec", split, **run)
    assert "does not exist" in caplog.text
    with pytest.raises(InputError, match="another seed"):
        train("sasrec", split, seed=5, **run)
    with pytest.raises(InputError, match="another model"):
        train("hsrec", split, **run)
    with pytest.raises(InputError, match="another data set"):
        train("sasrec", replace(split, train=split.train | split.valid), **run)


def test_progress_goes_to_standard_error_and_only_on_request(train, split, capsys):
    train("sasrec", split)
    assert capsys.readouterr() == ("", "")
    train("sasrec", split, epochs=2, progress=True)
    output, errors = capsys.readouterr()
    assert (output, errors.count("NDCG@10")) == ("", 2)


def test_data_that_cannot_teach_is_an_error(train, split):
    with pytest.raises(InputError, match="no event to learn from"):
        train("popular", replace(split, train=torch.zeros_like(split.train)))
    singles = Dataset.from_frames(pd.DataFrame({"user": ["u", "v"], "item": ["a", "a"]})).split()
    with pytest.raises(InputError, match="no user has two events"):
        train("hsrec", singles)
    assert train("popular", singles)[0].popularity.tolist() == [2]


@pytest.mark.parametrize(("repeats", "filtered"), [(0, True), (0.3, False)])
def test_repeats_in_the_data_decide_the_seen_filter(train, repeats, filtered):
    data = Dataset.from_frames(synthetic(users=30, items=60, repeats=repeats)[0])
    split = data.split()
    ranker = Ranker(train("popular", split)[0])
    assert ranker.filter_seen == filtered
    assert evaluate(ranker, split, split.test, negatives=1)["filtered_targets"] == 0


def test_held_out_repeats_decide_nothing(train, split):
    events = split.data.interactions
    item = torch.where(split.train, events.item, events.item.roll(3))
    repeating = replace(split, data=split.data.rebuild(replace(events, item=item)))
    assert train("popular", repeating)[0].config.filter_seen


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_training_goes_on_from_an_earlier_model_and_leaves_it_alone(train, ring, device):
    old, _ = train("hsrec", ring.split("last-step"), device=device)
    before = {name: x.clone() for name, x in old.state_dict().items()}
    news = pd.DataFrame({"user": "v", "item": ["i1", "x"], "time": [1_800_000_000, 1_800_000_001]})
    model, _ = train(
        "hsrec",
        ring.extend(news).split("last-step"),
        start=old,
        seed=9,
        learning_rate=1e-5,
        device=device,
    )
    assert_close(model.nodes.weight[:30], old.nodes.weight[:30], atol=1e-3, rtol=0)
    assert 0 < model.nodes.weight[30].abs().max() < 1e-3
    assert_close(old.state_dict(), before, **EXACT)


def test_a_new_item_is_recommended_to_those_who_like_its_brand(train):
    rng = np.random.default_rng(0)
    rows = [(user, f"i{user % 6}-{n}") for user in range(192) for n in rng.permutation(8)[:5]]
    facts = [(f"i{brand}-{n}", "brand", f"b{brand}") for brand in range(6) for n in range(9)]
    facts = pd.DataFrame(facts, columns=["head", "relation", "tail"])
    new = facts["head"].str.endswith("-8")
    data = Dataset.from_frames(pd.DataFrame(rows, columns=["user", "item"]), facts[~new])
    model, _ = train("hsrec", data.split(), dim=16, epochs=3, batch_events=64, learning_rate=0.007)

    grown = data.extend(kg=facts[new], items=pd.DataFrame({"item": facts["head"][new]}))
    heir = build("hsrec", model.config, Domain.of(grown))
    heir.inherit(model, frozen=True)
    scores = Ranker(heir, filter_seen=True).scores(
        Query(Histories.from_graph(grown.graph, grown.timed))
    )
    wanted = grown.items.indices([f"i{int(user) % 6}-8" for user in grown.users.ids()])
    # Three unseen items of the user's brand were known before.
    found = scores.topk(4).indices == torch.from_numpy(wanted).unsqueeze(1)
    assert found.any(1).float().mean() > 0.9


def test_training_on_the_cpu_does_not_seed_other_devices(train, split, monkeypatch):
    seeds = []
    monkeypatch.setattr(torch.cuda, "manual_seed_all", seeds.append)
    train("sasrec", split, device="cpu")
    assert seeds == []


@needs_cuda
def test_training_on_cuda_leaves_its_generator_alone_and_resumes(train, split, tmp_path):
    state, run = torch.cuda.get_rng_state(), {"device": "cuda", "dropout": 0.2}
    _, straight = train("hsrec", split, epochs=2, **run)
    train("hsrec", split, epochs=1, checkpoint=tmp_path / "run", **run)
    _, resumed = train("hsrec", split, epochs=2, checkpoint=tmp_path / "run", resume=True, **run)
    assert resumed.epochs[1].loss == pytest.approx(straight.epochs[1].loss, rel=1e-3)
    assert torch.equal(torch.cuda.get_rng_state(), state)


@pytest.mark.parametrize(("scores", "judges"), [(500, 60), (5, 40), (1, 10)])
def test_fewer_users_judge_where_items_are_many_for_the_events(
    train, ring, monkeypatch, scores, judges
):
    module, asked = sys.modules[fit.__module__], []
    monkeypatch.setattr(module, "FEWEST_USERS", 10)
    monkeypatch.setattr(module, "SCORES_AN_EVENT", scores)
    monkeypatch.setattr(Trainer, "validate", lambda loop: asked.append(len(loop.validation)))
    train("sasrec", ring.split("last-step"), epochs=1)  # 240 training events, and 30 items
    assert asked == [judges]
