import pytest
import torch
from torch.testing import assert_close

from hsrec_geo import Dataset, InputError, Recommender
from hsrec_geo.datasets import synthetic
from hsrec_geo.loader import Histories
from hsrec_geo.nn import attention_entropy


def test_max_pools_the_inner_products_with_the_latest_positions(
    typed_shop, random_model, histories_of
):
    model = random_model("entropy", typed_shop, pooling="max", recent=2)
    history = histories_of([[3, 1, 4, 5]])
    each = model.encoder.score(model.encoder.encode(history.batch()))
    assert_close(model.score(model.encode(history.recent(12)))[0, 0], each[0, 2:].amax(0))


@pytest.mark.parametrize("name", ["entropy", "sasrec", "tisasrec", "hsrec"])
def test_the_regulariser_concentrates_any_models_attention(typed_shop, name):
    batch, found = Histories.from_graph(typed_shop.graph, True).recent(12), []
    for weight in (0, 5):
        settings = {"dim": 8, "epochs": 4, "batch_events": 32, "learning_rate": 0.03, "dropout": 0}
        split = typed_shop.split("last-step")
        split.valid.zero_()
        model = Recommender(name, entropy_weight=weight, device="cpu", **settings).fit(split).model
        reader = model.encoder if name == "entropy" else model
        with torch.no_grad():
            weights = reader.attend(batch, return_attention_weights=True)[1][0]
        found.append(attention_entropy(weights)[batch.real].mean())
    assert found[1] < found[0] / 2


def test_the_filter_drops_users_who_rate_all_alike_from_training_only():
    events = synthetic(users=60, items=50, mean_length=12)[0]
    unrated = Dataset.from_frames(events).split("last-step")
    events["rating"] = (events.index % 5 + 1).where(events["user"] != "1", 5)
    split = Dataset.from_frames(events).split("last-step")
    model = Recommender("entropy", epochs=1, dim=8, min_entropy=0.01).fit(split)
    user = split.data.interactions.user[split.train]
    varied = (user.bincount() > 1)[user] & (user != split.data.users.indices(["1"])[0])
    assert model.model.popularity.sum() == varied.sum()
    assert model.evaluate(split)["test"]["users"] == 60

    assert Recommender("entropy", epochs=1, dim=8).fit(unrated).model.config.min_entropy == 0
    with pytest.raises(InputError, match="needs ratings"):
        Recommender("entropy", min_entropy=0.5).fit(unrated)
