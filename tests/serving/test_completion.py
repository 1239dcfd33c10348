import sys

import pandas as pd
import pytest
import torch

from hsrec_geo import Dataset, InputError, Recommender
from hsrec_geo.datasets import synthetic

SCORERS = ["transe", "distmult", "complex", "rotate"]


@pytest.fixture(scope="module")
def shop():
    """A film's studio follows from its director, and a quarter of those facts are held out."""
    events, facts, _ = synthetic(users=60, items=96, mean_length=10)
    studios = facts[facts["relation"] == "director"].assign(relation="studio")
    studios["tail"] = studios["tail"].str.replace("director", "studio")
    held_out = studios.sample(frac=0.25, random_state=0)
    return Dataset.from_frames(events, pd.concat([facts, studios.drop(held_out.index)])), held_out


def train(data, scorer, epochs):
    split = data.split()
    split.valid.zero_()
    settings = {"dim": 16, "learning_rate": 0.02, "completion_facts": 256, "batch_events": 120}
    return Recommender(completion=scorer, epochs=epochs, completion_weight=3, **settings).fit(split)


@pytest.fixture(scope="module")
def model(shop):
    return train(shop[0], "distmult", 1)


@pytest.mark.parametrize("scorer", SCORERS)
def test_it_learns_missing_facts(shop, scorer):
    result = train(shop[0], scorer, 12).evaluate_facts(shop[1])
    assert (result["facts"], result["skipped"]) == (24, 0)
    assert result["mrr"] > 0.7  # Among 8 studios, chance is .34.


def test_the_figures_are_those_of_the_proposals(shop, model):
    ranks = []
    for head, relation, tail in shop[1].itertuples(index=False):
        proposed = model.complete(head, relation, k=99)
        assert proposed["tail"].str.startswith("studio:").sum() == len(proposed) == 8
        ranks.append(proposed.set_index("tail").loc[tail, "rank"])
    ranks, result = pd.Series(ranks), model.evaluate_facts(shop[1])
    assert result["mrr"] == pytest.approx((1 / ranks).mean())
    assert result["hits@3"] == pytest.approx((ranks <= 3).mean())


def test_true_tails_are_filtered_and_unknown_ones_skipped(shop, model):
    head = shop[1]["head"].iloc[0]
    tails = [*model.complete(head, "studio", k=3)["tail"], "studio:Unheard Of"]
    result = model.evaluate_facts(pd.DataFrame({"head": head, "relation": "studio", "tail": tails}))
    assert (result["facts"], result["skipped"], result["mrr"]) == (3, 1, 1)
    assert len(model.complete(head, "director", k=99)) == 7


def test_the_scorer_has_no_node_vectors_of_its_own_and_is_saved(shop, model, tmp_path):
    assert [x.shape for x in model.model.completion.parameters()] == [torch.Size([3, 16])]
    model.save(tmp_path)
    question = shop[1]["head"].iloc[0], "studio"
    pd.testing.assert_frame_equal(
        Recommender.load(tmp_path).complete(*question), model.complete(*question)
    )


@pytest.mark.parametrize("scorer", ["distmult", "rotate"])
def test_what_came_after_training_is_not_scored_until_an_update(shop, scorer):
    model, (head, _, tail) = train(shop[0], scorer, 1), shop[1].iloc[0]
    before = model.complete(head, "studio", k=99), model.evaluate_facts(shop[1])
    added = [("new", "studio", "studio:New"), ("new", "distributor", tail)]
    model.add_items(pd.DataFrame({"item": ["new"]}), pd.DataFrame(added, columns=list(shop[1])))

    pd.testing.assert_frame_equal(model.complete(head, "studio", k=99), before[0])
    unlearned = pd.DataFrame([("new", "studio", tail), (head, "distributor", tail)])
    facts = pd.concat([shop[1], unlearned.set_axis(list(shop[1]), axis=1)])
    assert model.evaluate_facts(facts) == before[1] | {"skipped": 2}
    for question in ("new", "studio"), (head, "distributor"):
        with pytest.raises(InputError, match="only after update"):
            model.complete(*question)
    assert len(model.update(completion_weight=1).complete("new", "studio", k=3)) == 3


def test_a_linked_item_also_goes_by_its_entity():
    events, facts, films = synthetic(users=20, items=48)
    links = pd.DataFrame({"item": films["item"], "entity": "m." + films["item"]})
    data = Dataset.from_frames(events, facts.assign(head="m." + facts["head"]), links=links)
    model = train(data, "transe", 1)
    expected = model.complete("f1", "director").assign(head="m.f1")
    pd.testing.assert_frame_equal(model.complete("m.f1", "director"), expected)


def test_ogb_starts_no_check_for_a_newer_version(shop, model):
    model.evaluate_facts(shop[1])
    assert sys.modules["ogb.version"].check_outdated is None
    assert "outdated" not in sys.modules


def test_questions_that_have_no_answer(shop, model):
    with pytest.raises(InputError, match="did you mean 'studio'"):
        model.complete("f1", "studios")
    with pytest.raises(InputError, match="unknown relation '3'"):
        model.complete("f1", 3)
    with pytest.raises(InputError, match="'nobody' is no item or entity"):
        model.complete("nobody", "studio")
    with pytest.raises(InputError, match="no fact to evaluate on"):
        model.evaluate_facts(shop[0])
    with pytest.raises(InputError, match="completion=distmult"):
        Recommender("popular").fit(shop[0]).complete("f1", "studio")


def test_entities_that_come_with_an_update_are_learned(shop):
    model, heads = train(shop[0], "transe", 1), shop[1]["head"]
    model.update(
        kg=pd.DataFrame({"head": heads, "relation": "studio", "tail": "studio:New"}), epochs=2
    )
    lengths = model.model.nodes.weight[96:].norm(dim=1)
    assert lengths[-1] > lengths.median() / 2
