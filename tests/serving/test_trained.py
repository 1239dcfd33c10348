import pandas as pd
import pyarrow.parquet as pq
import pytest

from hsrec_geo import Dataset, InputError, Recommender


def test_new_items_are_served_by_their_facts_and_old_scores_stay(model, tables, same):
    events, facts, films = tables
    last = events["item"][events["user"] == "5"].iloc[-1]
    twin = facts[facts["head"] == last].assign(head="twin")
    novel = pd.DataFrame({"head": ["twin", "odd"], "relation": "studio", "tail": "studio:New"})
    before = model.rank(films["item"], ["5", "6"])

    model.add_items(
        pd.DataFrame({"item": ["twin", "odd"], "title": ["Twin", "Odd"]}), pd.concat([twin, novel])
    )
    same(model.rank(films["item"], ["5", "6"]), before)
    assert list(model.rank(["odd", "twin"], "5")["title"]) == ["Twin", "Odd"]
    assert last in {path.nodes[1].id for path in model.explain("5", "twin").explanations[0].paths}
    assert "fallback" not in model.recommend(histories=["twin"])


def test_a_fact_of_one_item_can_join_it_to_a_new_one(fit, tables, same, tmp_path):
    events, facts, films = tables
    lone = pd.DataFrame({"head": ["f1"], "relation": "studio", "tail": "studio:Lone"})
    model = fit(on=Dataset.from_frames(events, pd.concat([facts, lone]), films))
    before = model.rank(films["item"], histories=["f2", "f1"])
    model.add_items(pd.DataFrame({"item": ["new"]}), lone.assign(head="new")).save(tmp_path)
    same(Recommender.load(tmp_path).rank(films["item"], histories=["f2", "f1"]), before)


def test_a_forgotten_user_is_in_no_saved_file(model, events, same, tmp_path):
    model.observe({"private person": ["f1"]}).save(tmp_path)
    model.forget(["private person", 5]).save(tmp_path)
    others = model.recommend(["4", "6"])

    loaded = Recommender.load(tmp_path)
    assert loaded.recommend(["5", "private person"])["fallback"].all()
    same(loaded.recommend(["4", "6"]), others)
    assert len(loaded.data.interactions) == (events["user"] != "5").sum()
    assert "5" not in set(loaded.recommend(k=1)["user"])
    for file in tmp_path.iterdir():
        content = (
            pq.read_table(file).to_pydict() if file.suffix == ".parquet" else file.read_bytes()
        )
        assert "private person" not in str(content)
    assert "5" not in loaded.data.users


def test_a_model_saved_without_histories_serves_those_it_is_given(shared, events, same, tmp_path):
    shared.save(tmp_path, histories=False)
    loaded = Recommender.load(tmp_path)
    assert not len(loaded.data.interactions)
    assert not any(loaded.data.users.ids())
    same(loaded.recommend(histories=events[events["user"] == "5"]), shared.recommend("5"))
    assert len(pd.read_parquet(loaded.export(tmp_path)[1])) == 0
    with pytest.raises(InputError, match="holds no histories"):
        loaded.recommend()


def test_a_cart_that_leaves_only_views_to_predict_does_not_spoil_the_gates(fit, events):
    kinds = ["view", "buy"] * len(events)
    baskets = events.assign(time=events["time"] // 500_000 * 500_000, type=kinds[: len(events)])
    model = fit(on=Dataset.from_frames(baskets, target="buy"), epochs=1)
    assert len(model.recommend("5")) == 10
