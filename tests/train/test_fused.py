"""The fused denominator against the loss of the whole matrix of scores."""

import pytest
import torch

from hsrec_geo.loader import Histories, NegativeSampler, WindowLoader
from hsrec_geo.ranking import postings
from hsrec_geo.train import Objective, fused


@pytest.fixture
def compare(typed_shop, random_model, monkeypatch):
    """The loss and all gradients as one vector: fused, and not."""

    def compare(name, **settings):
        model = random_model(name, typed_shop, **settings).train()
        histories = Histories.from_graph(typed_shop.graph, typed_shop.timed)
        objective = Objective(model, NegativeSampler(histories, model.num_items))
        lesson = WindowLoader(histories, 6, 300, False, baskets=model.reads_wait).epoch()[0]
        for fewest in (0, torch.inf):
            monkeypatch.setattr(fused, "FEWEST_SCORES", fewest)
            torch.manual_seed(0)
            model.zero_grad()
            (loss := objective(lesson)).backward()
            gradients = [x.grad.flatten() for x in model.parameters() if x.grad is not None]
            yield torch.cat([loss.detach().view(1), *gradients])

    return compare


@pytest.mark.parametrize(("name", "hubs"), [("sasrec", 31), ("hsrec", 0), ("hsrec", 3)])
@pytest.mark.parametrize("filter_seen", [False, True])
@pytest.mark.parametrize("loss", ["softmax", "sampled-softmax"])
def test_the_loss_and_its_gradients_are_the_same(
    compare, monkeypatch, name, hubs, filter_seen, loss
):
    monkeypatch.setattr(fused, "BFLOAT16", False)
    monkeypatch.setattr(postings, "_HUBS", hubs)
    own = {"own_dropout": 0} if name == "hsrec" else {}
    ours, plain = compare(name, loss=loss, negatives=25, filter_seen=filter_seen, **own)
    assert 0 < (ours - plain).norm() < 1e-5 * plain.norm()


def test_in_bfloat16_they_are_near(compare, monkeypatch):
    monkeypatch.setattr(fused, "BFLOAT16", True)
    ours, plain = compare("hsrec", own_dropout=0)
    assert 1e-5 * plain.norm() < (ours - plain).norm() < 0.02 * plain.norm()
