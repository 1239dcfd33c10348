from dataclasses import replace

import pandas as pd
import pytest
import torch
from torch.testing import assert_close

from hsrec_geo import Dataset, nn
from hsrec_geo.loader import Histories
from hsrec_geo.models import Domain, HSRec
from hsrec_geo.nn import candidate_paths

OURS = {"item_encoder": True, "candidate_paths": True, "time_gaps": True}


@pytest.fixture
def batch(typed_shop):
    return Histories.from_graph(typed_shop.graph, timed=True)[:8].recent(12)


@pytest.mark.parametrize("name", ["hsrec", "hsrec-paper"])
def test_every_weight_gets_a_gradient(typed_shop, random_model, batch, name):
    model = random_model(name, typed_shop).train()
    model.score(model.encode(replace(batch, last=None))).square().mean().backward()
    learned = {name: x.grad for name, x in model.named_parameters() if x.requires_grad}
    assert [name for name, grad in learned.items() if grad is None or not grad.any()] == []


@pytest.mark.parametrize("part", ["path_encoder", "pooling", "fusion", "item_encoder"])
def test_a_part_can_be_replaced(typed_shop, random_model, batch, part):
    config, domain = random_model("hsrec", typed_shop, max_hops=3).config, Domain.of(typed_shop)
    layer = {
        "path_encoder": nn.PathEncoder(6, 2, domain.facts.num_relations, 4, layers=2),
        "pooling": nn.PathPooling(8),
        "fusion": nn.ConcatFusion(8, 8, "tanh"),
        "item_encoder": nn.ItemEncoder(8),
    }[part]
    model = HSRec(config, domain, **{part: layer})
    model.score(model.encode(batch)).sum().backward()
    assert all(weight.grad is not None for weight in layer.parameters())
    assert layer in model.modules()


def test_a_stranger_gets_the_mean_of_the_trained_users(typed_shop, random_model, batch):
    train = typed_shop.interactions.user != 5
    model = random_model("hsrec-paper", typed_shop, train, user_embedding=True)

    def query(user):
        return model.encode(replace(batch, user=torch.full_like(batch.user, user))).query

    stranger = query(-1)
    assert_close([query(5), query(30)], [stranger, stranger])
    assert not torch.allclose(query(0), stranger)
    model.users.weight.data[:] = model.users.weight.data[torch.arange(30) != 5].mean(0)
    assert_close(query(0), stranger)


def test_without_user_embeddings_only_the_history_counts(typed_shop, random_model, batch):
    model = random_model("hsrec", typed_shop, user_embedding=False)
    strangers = replace(batch, user=torch.full_like(batch.user, -1))
    assert torch.equal(model.encode(strangers).query, model.encode(batch).query)


@pytest.mark.parametrize("name", ["sasrec", "hsrec-paper", "hsrec"])
def test_the_embedding_of_an_untrained_item_is_never_read(typed_shop, random_model, batch, name):
    cold = torch.cat([batch.item[0, :1], typed_shop.graph["item", "sequel", "item"].edge_index[1]])
    train = ~torch.isin(typed_shop.interactions.item, cold)
    model = random_model(name, typed_shop, train)
    before = model.score(model.encode(batch))
    model.nodes.weight.data[cold] += 5
    model.bias.data[cold] += 5
    assert torch.equal(model.score(model.encode(batch)), before)


def test_hiding_an_items_own_embedding_makes_it_look_new(typed_shop, random_model):
    model = random_model("hsrec", typed_shop, own_dropout=1, **OURS)
    item = typed_shop.interactions.item[:1]
    own, hidden = model.item_vectors(item), model.train().item_vectors(item)
    model.trained[item] = False
    assert_close(hidden, model.eval().item_vectors(item))
    assert hidden.any()
    assert not torch.allclose(hidden, own)


@pytest.mark.parametrize("name", ["hsrec", "hsrec-paper"])
def test_a_hub_adds_nothing_to_the_cost_of_a_step(random_model, histories_of, count_work, name):
    items = [f"i{number:03}" for number in range(400)]
    events = pd.DataFrame({"user": "u", "item": items})
    brands = [(item, "brand", f"b{number // 4}") for number, item in enumerate(items)]
    batch, elements = histories_of(torch.randint(20, (4, 10)).tolist()).batch(), []
    for degree in (20, 200):
        facts = brands + [(item, "genre", "drama") for item in items[:degree]]
        data = Dataset.from_frames(
            events, pd.DataFrame(facts, columns=["head", "relation", "tail"])
        )
        model = random_model(name, data).train()
        torch.manual_seed(1)
        with count_work() as work:
            model.score(model.encode(batch)).sum().backward()
        elements.append(work.elements)
    assert elements[1] < 1.05 * elements[0]


def test_a_catalogue_scores_the_same_in_blocks(typed_shop, random_model, monkeypatch):
    model = random_model("hsrec", typed_shop)
    state = model.encode(Histories.from_graph(typed_shop.graph, True).recent(12))
    whole = model.score(state)
    monkeypatch.setattr(candidate_paths, "_BLOCK", 7)
    torch.testing.assert_close(model.score(state), whole)
