import numpy as np
import pandas as pd
import pytest

from hsrec_geo import Dataset, InputError, Recommender


def test_exported_vectors_give_the_scores(fit, tables, tmp_path):
    model = fit("sasrec", item_bias=True)
    items, users = map(pd.read_parquet, model.export(tmp_path / "new"))
    assert dict(zip(items["item"], items["title"], strict=True)) == dict(tables[2].to_numpy())
    products = np.stack(users["vector"]) @ np.stack(items["vector"]).T
    products = pd.DataFrame(products, users["user"], items["item"]).stack()
    served = model.recommend().set_index(["user", "item"])["score"]
    assert list(products[served.index]) == pytest.approx(list(served), abs=1e-4)


def test_export_replaces_its_own_files_and_no_others(shared, tmp_path):
    assert shared.export(tmp_path) == shared.export(tmp_path)
    users = tmp_path / "user_vectors.parquet"
    for file in set(tmp_path.iterdir()) - {users}:
        file.unlink()
    users.write_text("mine")
    with pytest.raises(InputError, match="left alone"):
        shared.export(tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_export_leaves_ones_own_features_alone(shared, tmp_path):
    pd.DataFrame({"item": ["f1"], "vector": [[1.0]]}).to_parquet(tmp_path / "item_vectors.parquet")
    with pytest.raises(InputError, match="left alone"):
        shared.export(tmp_path)


def test_similar_items_are_the_nearest_by_cosine(fit):
    shared = fit("sasrec")
    vectors = shared.item_vectors().iloc[:, :-1]
    unit = vectors.div(np.linalg.norm(vectors, axis=1), axis=0)
    table = shared.similar(["f9", "f1"], k=3)
    for item, own in table.groupby("item"):
        nearest = (unit @ unit.loc[item]).drop(item).nlargest(3)
        assert list(own["similar"]) == list(nearest.index)
        assert list(own["score"]) == pytest.approx(list(nearest), abs=1e-5)
    with pytest.raises(InputError, match='unknown item "typo"'):
        shared.similar("typo")


def test_similar_items_also_share_words_and_people(fit):
    baskets = [["tea", "pot"], ["nail", "hammer"], ["saw", "mug"], ["cup", "glue"]] * 8
    events = pd.DataFrame({"user": np.arange(64) // 2, "item": np.ravel(baskets)})
    titles = {"mug": "red heart mug", "cup": "red heart cup", "tea": "green tea"}
    items = pd.DataFrame({"item": list(titles), "title": list(titles.values())})
    model = fit(on=Dataset.from_frames(events, items=items), epochs=1)
    vectors = model.item_vectors().iloc[:, :-1]
    unit = vectors.div(np.linalg.norm(vectors, axis=1), axis=0)
    rest = 3 * model.similar("mug").set_index("similar")["score"] - unit @ unit.loc["mug"]
    # Three of five words and pairs are shared. Eight people had both, of eight who had either.
    shared, own = 3 * np.log(9 / 2) ** 2, 2 * np.log(9) ** 2
    expected = dict.fromkeys(rest.dropna().index, 0) | {"cup": shared / (shared + own)}
    assert rest.dropna().to_dict() == pytest.approx(expected | {"saw": 8 / 18}, abs=1e-5)


def test_an_item_of_which_nothing_is_known_is_like_no_other(model):
    model.add_items(pd.DataFrame({"item": ["blank"]}))
    assert model.similar("blank").empty
    assert "blank" not in set(model.similar("f1", k=1000)["similar"])


def test_what_has_no_vector_says_so(shared, data, tmp_path):
    with pytest.raises(InputError, match='no vector, for "nobody"'):
        shared.user_vectors(["5", "nobody"])
    with pytest.raises(InputError, match="popular has no vectors"):
        Recommender("popular").fit(data).export(tmp_path / "out")
    assert not list(tmp_path.iterdir())
