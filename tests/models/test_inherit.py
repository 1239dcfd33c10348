import pandas as pd
import pytest
import torch
from torch.testing import assert_close

from hsrec_geo import Dataset
from hsrec_geo.loader import Histories
from hsrec_geo.models import MODELS, Baseline, Domain, build


def triples(*rows):
    return pd.DataFrame([row.split() for row in rows], columns=["head", "relation", "tail"])


@pytest.fixture(scope="module")
def old():
    """Twelve items in three brands. All are in one shop, and `i0` alone has a designer."""
    rows = [(f"u{user}", f"i{(5 * user + n) % 12}", n) for user in range(6) for n in range(5)]
    facts = [f"i{n} brand b{n % 3}" for n in range(12)] + [f"i{n} shop ours" for n in range(12)]
    events = pd.DataFrame(rows, columns=["user", "item", "time"])
    return Dataset.from_frames(
        events, triples(*facts, "i0 designer ann", "b0 owner o", "b1 owner o")
    )


GROWTH = {
    "nothing": {},
    "items like the old": {
        "items": pd.DataFrame({"item": ["x", "y"]}),
        "kg": triples("x brand b1", "x shop ours", "y designer ann", "y shop ours"),
    },
    "an item without facts": {"items": pd.DataFrame({"item": ["x"]})},
    "new relations": {
        "items": pd.DataFrame({"item": ["x"]}),
        "kg": triples("x sequel i3", "x colour red", "i1 colour red", "i2 colour red"),
    },
    "new facts of old items": {"kg": triples("i1 brand b0", "i4 designer ann")},
    "events": {"events": pd.DataFrame({"user": ["u0", "v", "v"], "item": ["x", "i1", "x"]})},
}


def successor(name, model, data, frozen):
    heir = build(name, model.config, Domain.of(data))
    heir.inherit(model, frozen)
    return heir.eval()


def scores(model, batch):
    return model.score(model.encode(batch)).detach()


@pytest.mark.parametrize("name", [n for n in MODELS if not issubclass(MODELS[n][0], Baseline)])
@pytest.mark.parametrize("growth", GROWTH)
def test_a_frozen_heir_scores_old_items_as_before(old, random_model, name, growth):
    model, batch = random_model(name, old), Histories.from_graph(old.graph, True).recent(12)
    found = scores(successor(name, model, old.extend(**GROWTH[growth]), frozen=True), batch)
    assert_close(found[..., :12], scores(model, batch), atol=1e-4, rtol=1e-4)
    assert found.isfinite().all()


def test_a_new_item_scores_as_an_old_one_with_its_facts_and_no_embedding(
    old, random_model, histories_of
):
    model = random_model("hsrec", old, item_encoder=True, candidate_paths=True)
    heir = successor("hsrec", model, old.extend(**GROWTH["items like the old"]), frozen=True)
    *history, twin = old.items.indices(["i1", "i2", "i3", "i4"]).tolist()
    batch = histories_of([history]).recent(12)
    model.nodes.weight.data[twin], model.bias.data[twin] = 0, 0
    assert_close(scores(heir, batch)[..., 12], scores(model, batch)[..., twin])


def test_a_fact_of_one_old_item_joins_it_to_a_new_one(old, random_model, histories_of):
    model = random_model("hsrec", old, candidate_paths=True)
    heir = successor("hsrec", model, old.extend(**GROWTH["items like the old"]), frozen=True)
    designed, other = old.items.indices(["i0", "i3"]).tolist()
    found = scores(heir, histories_of([[designed], [other]]).recent(12))[:, 0, 13]
    assert found[0] != 0
    assert found[1] == 0


@pytest.mark.parametrize("name", ["sasrec", "hsrec-paper", "hsrec"])
def test_an_heir_that_trains_on_takes_the_weights_and_keeps_its_own_counts(old, random_model, name):
    model, grown = random_model(name, old), old.extend(**GROWTH["events"])
    heir = successor(name, model, grown, frozen=False)
    assert_close(dict(heir.named_buffers()), dict(random_model(name, grown).named_buffers()))
    assert heir.popularity[12] == 2

    weights = dict(heir.named_parameters())
    for key, before in model.named_parameters():
        after = weights[key]
        if len(after) > len(before):
            new = 6 if key == "users.weight" else 12
            assert not after[new].any()
            after = torch.cat([after[:new], after[new + 1 :]])
        assert torch.equal(after, before), key
