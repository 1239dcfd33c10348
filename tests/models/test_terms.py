import pandas as pd
import pytest
import torch
from torch.testing import assert_close
from torch_geometric.nn import aggr

from hsrec_geo import Dataset, InputError, Recommender, nn
from hsrec_geo.counts.terms.reading import Reading
from hsrec_geo.datasets import synthetic
from hsrec_geo.loader import Histories, Query, WindowLoader
from hsrec_geo.models import MODELS, Baseline, HSRec, HSRecConfig, Popular, Term

TINY = {"dim": 8, "max_length": 8, "epochs": 2, "device": "cpu"}


@pytest.fixture(scope="module")
def data():
    return Dataset.from_frames(*synthetic(users=40, items=48, mean_length=8))


class Bargain(Term):
    def __init__(self, domain):
        super().__init__()
        self.bonus = torch.nn.Parameter(torch.zeros(domain.facts.num_items))

    def forward(self, state, items):
        return self.bonus[items]


class Shop(HSRec):
    def __init__(self, config: HSRecConfig, domain):
        super().__init__(config, domain)
        self.terms["bargain"] = Bargain(domain)


def test_a_new_term_is_trained_served_saved_grown_and_named(data, tmp_path):
    Recommender(Shop, **TINY).fit(data).save(tmp_path)
    model = Recommender.load(tmp_path, model=Shop).add_items(pd.DataFrame({"item": ["new"]}))
    bonus, best = model.model.terms["bargain"].bonus, model.recommend("1", 1)
    (why,) = model.explain("1", k=1).explanations
    assert (len(bonus), bonus[-1], why.item.id) == (49, 0, best["item"][0])
    assert why.terms["bargain"] != 0 != bonus[data.items.indices(why.item.id)[0]]
    assert sum(why.terms.values()) == pytest.approx(best["score"][0], abs=1e-5)
    assert ("bargain" in str(why), "other" in why.terms) == (True, False)


@pytest.mark.parametrize("name", MODELS)
def test_forward_is_the_sum_of_the_terms(typed_shop, random_model, name):
    model, items = random_model(name, typed_shop), torch.arange(40)
    query = Query(Histories.from_graph(typed_shop.graph, True))
    terms = model.score_terms(model.encode(query.batch(model.config.max_length)), items)
    assert_close(sum(terms.values()), model(query), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    "name", [n for n in MODELS if not issubclass(MODELS[n][0], Popular | Baseline)]
)
def test_resetting_leaves_no_weight_as_it_was(typed_shop, random_model, name):
    model = random_model(name, typed_shop, completion="distmult")
    before = {key: weight.clone() for key, weight in model.named_parameters()}
    model.reset_parameters()
    assert [key for key, weight in model.named_parameters() if weight.equal(before[key])] == []


def test_path_pooling_is_an_aggregation():
    pooling, x, ptr = nn.PathPooling(4), torch.randn(5, 4), torch.tensor([0, 2, 2, 5])
    index, expected = torch.tensor([0, 0, 2, 2, 2]), pooling(x, ptr)[0]
    assert_close(pooling(x, index), expected)
    assert_close(pooling(x, ptr=ptr), expected)
    assert_close(aggr.MultiAggregation([pooling, "sum"])(x, index)[:, :4], expected)


@pytest.mark.parametrize(
    ("make", "setting"),
    [
        (lambda: "max", "max"),
        (aggr.SoftmaxAggregation, "softmax"),
        (lambda: aggr.SoftmaxAggregation(learn=True), "custom"),
        (lambda: aggr.MultiAggregation(["mean", "max"]), "custom"),
    ],
)
def test_any_aggregation_pools_the_paths(data, tmp_path, make, setting):
    model = Recommender("hsrec", pooling=make(), **TINY).fit(data)
    model.save(tmp_path)
    assert model.model.config.pooling == setting
    assert Recommender.load(tmp_path, pooling=make()).recommend().equals(model.recommend())
    assert all(
        sum(path.attention for path in event.paths) == pytest.approx(1)
        for event in model.explain("1").history
    )
    if setting == "custom":
        with pytest.raises(InputError, match="pooling=module"):
            Recommender.load(tmp_path)


def test_without_the_papers_branch_no_path_is_drawn(data, monkeypatch):
    monkeypatch.setattr("hsrec_geo.sampler.PathSampler.forward", None)
    report = Recommender("hsrec", event_paths=False, **TINY).fit(data).explain("1")
    assert not any(event.paths for event in report.history)
    assert any(why.paths for why in report.explanations)


def test_rank_scores_its_candidates_alone(data, monkeypatch):
    def inputs(reading, items, *rest, real=Reading.inputs):
        widths.append(items.shape[1])
        return real(reading, items, *rest)

    model, widths = Recommender("hsrec", **TINY).fit(data), []
    monkeypatch.setattr(Reading, "inputs", inputs)
    model.rank(["f1", "f2", "f3"], users=["1", "2"])
    model.rank(pd.DataFrame({"user": ["1", "1", "2"], "item": ["f1", "f2", "f3"]}))
    assert widths == [3, 2]


def test_a_loader_iterates_and_its_lessons_move(data):
    loader = WindowLoader(Histories.from_graph(data.graph, True), 8, 64, False)
    assert sum(int(lesson.counts.sum()) for lesson in loader) == loader.num_events
    moved = next(iter(loader)).to("meta")
    assert moved.batch.item.is_meta
    assert moved.histories.events.time.is_meta
