import pandas as pd
import pytest

from hsrec_geo import Dataset, InputError, Recommender
from hsrec_geo.datasets import synthetic
from hsrec_geo.models import MODELS


@pytest.fixture(scope="module")
def split():
    return Dataset.from_frames(*synthetic(users=40, items=48, mean_length=6)).split()


@pytest.mark.parametrize("name", MODELS)
def test_every_model_goes_the_whole_way(name, split, tmp_path):
    model = Recommender(name, epochs=1).fit(split)
    assert 0 <= model.evaluate(split)["test"]["sampled"]["hr@10"] <= 1

    user = "1" if model.model.needs_ids else "new"
    model.observe({user: ["f1", "f2"]}).save(tmp_path)
    loaded = Recommender.load(tmp_path)
    pd.testing.assert_frame_equal(loaded.recommend(), model.recommend())
    assert (repr(loaded), loaded.outcome) == (f"Recommender({name!r}, epochs=1)", model.outcome)

    served = loaded.recommend(user, k=3)
    assert [why.score for why in loaded.explain(user, k=3).explanations] == list(served["score"])
    loaded.add_items(pd.DataFrame({"item": ["unseen"]}))
    assert list(loaded.recommend(user, 3, deny="unseen")["score"]) == pytest.approx(
        list(served["score"]), abs=1e-4
    )
    loaded.update(pd.DataFrame({"user": "newer", "item": ["f1", "unseen", "newest"]}))
    assert len(loaded.rank(["unseen", "newest"], "newer")) == 2


@pytest.mark.parametrize("name", ["bpr", "ncf", "tensor"])
def test_a_model_that_needs_user_ids_says_so(name, split, caplog):
    model = Recommender(name, epochs=1).fit(split)
    for call in (model.observe, lambda events: model.recommend(histories=events)):
        with pytest.raises(InputError, match=rf'{name} needs user ids.* "new"'):
            call({"1": ["f1"], "new": ["f2"]})
    best, *rest = model.recommend("1", k=3)["item"]
    assert list(model.recommend("1", k=2, histories=[best])["item"]) == rest
    assert "only count as seen" in caplog.text


def test_a_graph_of_ones_own_is_served_by_its_numbers(split):
    model = Recommender(epochs=1).fit(split.data.graph)
    assert "fallback" not in model.recommend(0, histories=[3, 4])
    assert model.explain(history=[3, 4], item=5).explanations[0].item.id == "5"


def test_settings_are_checked_before_any_training():
    with pytest.raises(InputError, match="did you mean 'epochs'"):
        Recommender(epoch=3)
    with pytest.raises(InputError, match="did you mean 'sasrec'"):
        Recommender("SASrek")


def test_calls_in_the_wrong_order_say_what_to_do(split):
    with pytest.raises(InputError, match="call fit"):
        Recommender().recommend("1")
    with pytest.raises(InputError, match="from_frames"):
        Recommender().fit(pd.DataFrame())
    with pytest.raises(InputError, match="checkpoint"):
        Recommender().fit(split, resume=True)
    with pytest.raises(InputError, match=r"data\.split"):
        Recommender("popular").fit(split).evaluate(split.data)
