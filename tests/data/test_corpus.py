import json
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest

from hsrec_geo import Dataset, InputError
from hsrec_geo.data import Corpus
from hsrec_geo.datasets import synthetic


def rows(data):
    events = data.interactions
    ids = data.users.ids(events.user), data.items.ids(events.item)
    return list(zip(*ids, (events.time // 10**9).tolist(), strict=True))


def table(**columns):
    return pd.DataFrame(columns)


def assert_same(first, second):
    (meta, tables), (other_meta, other_tables) = first.to_tables(), second.to_tables()
    assert (meta, tables) == (other_meta, other_tables)
    assert first.graph.edge_types == second.graph.edge_types
    for key in first.graph.edge_types:
        assert all(x.equal(second.graph[key][name]) for name, x in first.graph[key].items())


@pytest.fixture(scope="module")
def data():
    events, facts, items = synthetic(users=20, items=40)
    events = events.assign(event=np.where(events.index % 3, "buy", "view"), rating=4.5)
    items = items.assign(price=items.index * 1.5, live=items.index % 2)
    return Dataset.from_frames(events, facts, items, target="buy", available_column="live")


@pytest.mark.parametrize("form", ["whole", "extended", "without histories", "empty"])
def test_round_trip_through_json_and_parquet(data, form, tmp_path):
    corpus = {
        "whole": data,
        "extended": data.extend(kg=table(head=["f1"], relation="actor", tail="x")),
        "without histories": data.forget(),
        "empty": Corpus(),
    }[form]
    meta, tables = corpus.to_tables()
    for name, content in tables.items():
        pyarrow.parquet.write_table(content, tmp_path / name)
    read = {name: pyarrow.parquet.read_table(tmp_path / name) for name in tables}
    restored = Corpus.from_tables(json.loads(json.dumps(meta, sort_keys=True)), read)
    assert_same(restored, corpus)
    assert restored.schema == corpus.schema


def test_extension_only_appends(data):
    before = Corpus.from_tables(*data.to_tables())
    later = data.extend(
        table(user=["0", "1"], item=["a", "f1"], time=1_800_000_000, event=["add", "buy"]),
        table(head="a", relation=["actor", "genre"], tail=["actor:Ann", "genre:Drama"]),
    )
    assert type(later) is Dataset
    added = {"users": ["0"], "items": ["a"], "entities": ["actor:Ann"], "event_types": ["add"]}
    for name, ids in added.items():
        assert getattr(later, name).ids().tolist() == [*getattr(data, name).ids(), *ids]
    assert later.graph.edge_types == [*data.graph.edge_types, ("item", "actor", "entity")]
    assert len(later.facts) == len(data.facts) + 2
    assert later.graph.validate()
    assert_same(data, before)


def test_the_same_tables_add_nothing():
    tables = synthetic(users=20, items=40, repeats=0.3)
    data = Dataset.from_frames(*tables)
    assert_same(data.extend(*tables), data)


@pytest.mark.parametrize("seed", range(5))
def test_overlapping_events_are_counted_once(seed):
    rng = np.random.default_rng(seed)
    old, new = ([(str(u), str(i), t) for u, i, t in x] for x in rng.integers(3, size=(2, 30, 3)))
    frames = [pd.DataFrame(part, columns=["user", "item", "time"]) for part in (old, new)]
    found = rows(Dataset.from_frames(frames[0]).extend(frames[1]))
    assert Counter(found) == Counter(old) | Counter(new)
    assert found == sorted(found, key=lambda row: (row[0], row[2]))


@pytest.mark.parametrize(("new", "expected"), [("aba", "aba"), ("a", "aba"), ("cd", "abcd")])
def test_events_without_times_come_last_unless_they_restate_the_history(new, expected):
    data = Dataset.from_frames(table(user="u", item=list("ab")))
    later = data.extend(table(user="u", item=list(new)))
    assert "".join(item for _, item, _ in rows(later)) == expected
    assert later.interactions.step.tolist() == list(range(len(expected)))


def test_added_events_need_users(data):
    with pytest.raises(InputError, match="no user column"):
        data.extend(table(item=["f1"]))
    assert_same(data.extend(table(user=[], item=[])), data)


def test_a_forgotten_user_leaves_no_trace(data):
    after = data.forget("3")
    assert rows(after) == [row for row in rows(data) if row[0] != "3"]
    assert "3" not in after.to_tables()[1]["users"]["id"].to_pylist()
    assert after.users.indices(["4"]) == data.users.indices(["4"])
    assert after.interactions.step.diff().max() == 1
    assert rows(after.forget(["4", "3"])) == rows(after.forget("4")) != rows(after)


def test_all_users_can_be_forgotten_and_new_ones_added(data):
    bare = data.forget()
    assert bare.summary()["users"] == bare.summary()["events"] == 0
    assert bare.items == data.items
    assert rows(bare.extend(table(user=["3"], item="f1", time=9))) == [("3", "f1", 9)]


def test_only_a_relation_is_stripped_from_a_label():
    tails = ["director:Ann Lee", "Mission: Possible"]
    data = Dataset.from_frames(
        table(user=["u"], item="a"), table(head="a", relation="director", tail=tails)
    )
    assert {data.label("entity", index) for index in (0, 1)} == {"Ann Lee", "Mission: Possible"}
