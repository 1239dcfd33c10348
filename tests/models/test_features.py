import numpy as np
import pandas as pd
import pytest

from hsrec_geo import Dataset, InputError, Recommender


@pytest.fixture(scope="module")
def model():
    """Each user keeps to one of three shelves, which only the features name."""
    rng = np.random.default_rng(0)
    rows = [(user, 3 * item + user % 3) for user in range(90) for item in rng.permutation(12)[:6]]
    data = Dataset.from_frames(pd.DataFrame(rows, columns=["user", "item"]))
    split = data.with_features(np.eye(3)[np.arange(36) % 3] + 1, range(36)).split()
    split.valid.zero_()
    return Recommender(dim=8, epochs=10, learning_rate=0.02, batch_events=64).fit(split)


def test_a_new_item_is_placed_by_its_features_alone_and_they_are_saved(model, tmp_path):
    model.save(tmp_path)
    loaded, new = Recommender.load(tmp_path), ["a", "b", "c"]
    loaded.add_items(pd.DataFrame({"item": new}), features=pd.DataFrame(np.eye(3) + 1, new))
    assert list(loaded.rank(new, ["0", "1", "2"]).query("rank == 1")["item"]) == new
    pd.testing.assert_frame_equal(loaded.recommend(deny=new), model.recommend(), atol=1e-5)


def test_old_items_features_change_only_with_training(model, tmp_path):
    model.save(tmp_path)
    loaded, changed = Recommender.load(tmp_path), pd.DataFrame([[5.0, 5, 5]], ["0"])
    with pytest.raises(InputError, match="use update"):
        loaded.add_items(features=changed)
    features = loaded.update(features=changed, epochs=1).model.features
    assert features[loaded.data.items.indices(["0"])].tolist() == [[5, 5, 5]]
