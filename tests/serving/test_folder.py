import tempfile

import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from hsrec_geo import Dataset, InputError, Recommender
from hsrec_geo.store import read_folder, write_folder

ODD = [
    "007",
    "7",
    "NA",
    "nul",
    "1e5",
    "=1+1",
    'a,"b"',
    "two\nlines",
    "é",
    "e\u0301",
    "電影",
    "9" * 19,
]
NAMES = st.sampled_from(ODD) | st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1)
CLOCKS = [None, (0, 9), (10**9, 10**9 + 9), (10**18, 10**18 + 9), (10**9, 2 * 10**9)]


@st.composite
def data_sets(draw):
    """Users, items and entities may share ids. Rows and facts may repeat, and facts may loop."""
    users, items = (draw(st.lists(NAMES, min_size=n, max_size=8, unique=True)) for n in (2, 4))
    user, item = st.sampled_from(users), st.sampled_from(items)
    rows = [(x, y) for x in users[:2] for y in items[:2]]
    rows += draw(st.lists(st.tuples(user, item), max_size=30))
    events = pd.DataFrame(rows, columns=["user", "item"])
    if clock := draw(st.sampled_from(CLOCKS)):
        events["time"] = [draw(st.integers(*clock)) for _ in rows]
    relation = st.sampled_from(["film.directed_by", "a__b", "interact", "読む"])
    entity = st.sampled_from(["@one", "@two"])
    facts = [(x, "by", "@one") for x in items[2:4]]
    facts += draw(st.lists(st.tuples(item | entity, relation, item | entity), max_size=12))
    graph = pd.DataFrame(facts, columns=["head", "relation", "tail"])
    titles = pd.DataFrame({"item": items, "title": [draw(st.none() | NAMES) for _ in items]})
    return Dataset.from_frames(events, draw(st.sampled_from([graph, graph, None])), titles)


@settings(max_examples=20, deadline=None, derandomize=True, database=None, phases=[Phase.generate])
@given(data_sets(), st.sampled_from(["hsrec", "hsrec", "hsrec-paper", "tisasrec"]), NAMES)
def test_a_loaded_model_recommends_and_explains_as_the_saved_one(data, name, newcomer):
    model = Recommender(name, dim=8, max_length=6, epochs=1, device="cpu").fit(data)
    model.observe({newcomer: data.items.ids()[:2]})
    with tempfile.TemporaryDirectory() as folder:
        model.save(folder)
        loaded = Recommender.load(folder, device="cpu")
    tables = [own.recommend(filter_seen=False) for own in (model, loaded)]
    pd.testing.assert_frame_equal(*tables, check_exact=True)
    assert set(tables[1]["user"]) == {*data.users.ids(), newcomer}
    for user in (data.users.ids()[0], newcomer):
        assert loaded.explain(user, data.items.ids()) == model.explain(user, data.items.ids())


def test_a_folder_holds_only_tensors_tables_and_json(shared, tmp_path):
    shared.save(tmp_path)
    suffixes = {file.suffix for file in tmp_path.iterdir() if file.stat().st_size}
    assert suffixes == {".json", ".parquet", ".safetensors"}


def test_a_model_from_a_gpu_loads_and_trains_on_without_one(shared, tmp_path):
    shared.save(tmp_path)
    contents = read_folder(tmp_path)
    contents.meta["config"]["device"] = "cuda:7"
    write_folder(tmp_path, contents)
    assert Recommender.load(tmp_path, device="cpu").update(epochs=1).model.device.type == "cpu"


def test_weights_that_do_not_fit_are_refused_clearly(shared, tmp_path):
    shared.save(tmp_path)
    contents = read_folder(tmp_path)
    del contents.tensors["popularity"]
    write_folder(tmp_path, contents)
    with pytest.raises(InputError, match="cannot rebuild it"):
        Recommender.load(tmp_path)
