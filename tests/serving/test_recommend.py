import sys

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from hsrec_geo import Dataset, InputError, Recommender


def test_lists_hold_the_users_own_ids_and_titles_best_first(shared, tables):
    events, _, films = tables
    table = shared.recommend(["7", 3, "7"], k=4)
    assert list(table) == ["user", "rank", "item", "score", "title"]
    assert list(table["user"]) == ["7"] * 4 + ["3"] * 4
    assert list(table["rank"]) == [1, 2, 3, 4] * 2
    assert list(table["title"]) == list(films.set_index("item")["title"][table["item"]])
    assert table["score"][:4].is_monotonic_decreasing
    assert table.merge(events, on=["user", "item"]).empty


def test_awkward_ids_come_back_as_written():
    ids = ["007", "7", "1e5", "NA", "nul", "9223372036854775808"]
    events = pd.DataFrame({"user": ids, "item": ids})
    table = Recommender("popular").fit(Dataset.from_frames(events)).recommend(ids)
    assert list(table) == ["user", "rank", "item", "score"]
    assert set(zip(table["user"], table["item"], strict=True)) == {
        (user, item) for user in ids for item in ids if user != item
    }


def test_everyone_gets_what_they_would_get_alone(shared, events, same):
    table = shared.recommend(k=3)
    assert set(table["user"]) == set(events["user"])
    for user in ("1", "40", "80"):
        same(table[table["user"] == user], shared.recommend(user, k=3))


def test_a_stream_is_the_same_in_bounded_tables(shared, monkeypatch, same):
    whole = shared.recommend(k=5)
    monkeypatch.setattr(sys.modules["hsrec_geo.serving.recommend"], "BLOCK_ROWS", 150)
    parts = list(shared.stream(k=5))
    assert [len(part) for part in parts] == [150, 150, 100]
    same(pd.concat(parts), whole)


def test_a_short_catalogue_gives_what_there_is(shared, tables):
    events, _, films = tables
    unseen = set(films["item"]) - set(events["item"][events["user"] == "5"])
    assert sorted(shared.recommend("5", k=10**12)["item"]) == sorted(unseen)
    assert shared.recommend("5", allow=[]).empty
    assert list(shared.recommend([])) == ["user", "rank", "item", "score", "title"]


def test_seen_items_can_be_kept_for_one_call(shared, tables):
    assert len(shared.recommend("5", k=1000, filter_seen=False)) == len(tables[2])
    assert len(shared.recommend("5", k=1000)) < len(tables[2])


def test_allow_and_deny_lists_leave_the_order_alone(shared, tmp_path, warned):
    best = list(shared.recommend("5", k=8)["item"])
    assert list(shared.recommend("5", k=6, deny=best[:2])["item"]) == best[2:]
    assert list(shared.recommend("5", allow=best[::-2], deny=best[7])["item"]) == best[1:7:2]
    assert not warned()

    (tmp_path / "list.txt").write_text(f"{best[3]}\ntypo\n{best[1]}\n")
    assert list(shared.recommend("5", allow=tmp_path / "list.txt")["item"]) == best[1:4:2]
    assert warned() == ['Skipped unknown items in the allow list (1): "typo"']
    frame = pd.DataFrame({"why": "recalled", "sku": best[:1]})
    assert shared.recommend("5", deny=frame)["item"][0] == best[1]


def test_unavailable_items_are_never_recommended(model):
    best = list(model.recommend("5", k=3)["item"])
    model.add_items(pd.DataFrame({"item": best[:2], "stock": [0, 3]}), available_column="stock")
    assert list(model.recommend("5", allow=best)["item"]) == best[1:]
    assert best[0] not in set(model.recommend(["5", "stranger"], k=1000)["item"])
    assert best[0] not in set(model.similar(best[1], k=1000)["similar"])
    assert model.explain("5", k=1).explanations[0].item.id == best[1]


def test_all_candidates_are_ranked_even_seen_ones(shared, events, same):
    everything = shared.recommend("5", k=1000, filter_seen=False)
    wanted = [*events["item"][events["user"] == "5"][:2], *everything["item"][20:40]]
    same(shared.rank(wanted, "5"), everything[everything["item"].isin(wanted)])


def test_each_user_may_have_their_own_candidates(shared, same, warned):
    own = {"9": ["f1", "f2", "f3"], "2": ["f3", "f50"]}
    pairs = pd.DataFrame([(u, i) for u in own for i in [*own[u], "typo"]], columns=["user", "item"])
    table = shared.rank(pairs)
    assert list(table["user"]) == ["9"] * 3 + ["2"] * 2
    assert len(warned()) == 1
    for user, items in own.items():
        same(table[table["user"] == user], shared.rank(items, user))
    same(shared.rank(pairs, "2"), shared.rank(own["2"], "2"))


@pytest.mark.parametrize("k", [0, -1, 2.5, "3"])
def test_a_bad_k_is_refused(shared, k):
    with pytest.raises(InputError, match="k must be"):
        shared.recommend("5", k=k)


@pytest.mark.parametrize("table", [pl.DataFrame, pd.DataFrame, pa.table])
def test_any_table_is_a_list_or_a_history(shared, same, table):
    best = list(shared.recommend("5", k=3)["item"])
    assert list(shared.recommend("5", 1, deny=table({"item": best[:2]}))["item"]) == best[2:]
    assert (
        list(shared.recommend("5", allow=table({"note": ["x", "y"], "sku": best[1:]}))["item"])
        == best[1:]
    )
    same(shared.recommend(histories=table({"item": best})), shared.recommend(histories=best))


@pytest.mark.parametrize("header", [True, False])
def test_a_list_with_users_holds_for_each_their_own_rows(shared, tmp_path, header):
    best = shared.recommend(["5", "6"], k=2)
    own, path = best["item"].tolist(), tmp_path / "list.csv"
    rows = pd.DataFrame({"user": ["5", "6", "7"], "item": [own[0], own[3], own[2]]})
    rows.to_csv(path, index=False, header=header)
    assert list(shared.recommend(["5", "6"], 1, deny=path)["item"]) == [own[1], own[2]]
    assert list(shared.recommend(["5", "6", "8"], allow=path)["item"]) == [own[0], own[3]]


@pytest.mark.parametrize(
    ("listed", "message"),
    [
        ("sold-out.csv", 'pass Path."sold-out.csv"'),
        ({"5": ["f1"]}, "as a table"),
        (pd.DataFrame({"who": ["5"], "item": ["f1"]}), 'If "who" holds users'),
    ],
)
def test_a_list_that_cannot_be_what_it_seems_is_refused(shared, listed, message):
    with pytest.raises(InputError, match=message):
        shared.recommend("5", deny=listed)
