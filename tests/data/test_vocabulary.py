from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from hsrec_geo.data import Vocabulary


def test_new_ids_follow_the_old_in_sorted_order():
    first = Vocabulary().extend(["m", "b", "m"])
    second = first.extend(["z", "b", "a"])
    assert first.ids().tolist() == ["b", "m"]
    assert second.ids().tolist() == ["b", "m", "a", "z"]
    assert second.ids([3, 0]).tolist() == ["z", "b"]


@pytest.mark.parametrize("count", [0, 1, 10, 5_000])
def test_short_and_long_queries_agree_with_a_dict(count):
    rng = np.random.default_rng(count)
    ids = [f"id{number}" for number in rng.permutation(300)]
    query = [f"id{number}" for number in rng.integers(400, size=count)]
    found = Vocabulary(ids).indices(query)
    assert found.dtype == np.int64
    assert found.tolist() == [ids.index(id_) if id_ in ids else -1 for id_ in query]


@pytest.mark.parametrize(
    "query",
    [[7, 12], ["7", 12], np.array([7.0, 12.0]), pd.Series(["7", "12"], dtype="category")],
)
def test_numbers_are_looked_up_as_they_would_be_written(query):
    assert Vocabulary(["007", "12", "7"]).indices(query).tolist() == [2, 1]


def test_a_lone_string_is_one_id():
    assert Vocabulary(["1", "12", "2"]).indices("12").tolist() == [1]


@pytest.mark.parametrize("copies", [1, 2_000])
def test_an_erased_id_is_unknown_and_its_number_is_not_reused(copies):
    ids = Vocabulary(["a", "b", "c"]).erase(np.array([False, True, False]))
    assert ids.indices(["b", None, "c"] * copies).tolist() == [-1, -1, 2] * copies
    assert "b" not in ids
    assert ids.extend(["b"]).ids().tolist() == ["a", None, "c", "b"]


def test_threads_can_share_a_fresh_vocabulary():
    ids = Vocabulary(np.arange(20_000))
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda number: ids.indices([str(number)])[0], range(200)))
    assert found == list(range(200))


@pytest.mark.parametrize("copies", [1, 2_000])
def test_an_id_is_found_in_its_other_spelling_unless_both_are_held(copies):
    ids = Vocabulary(["17850.0", "5", "7", "7.0", "1000.770000", "NULL", "http://a/b"])
    query = ["17850", "17850.0", "5.0", "7", "7.0", "1000.77", "NULL", "<http://a/b>", "05"]
    assert ids.indices(query * copies).tolist() == [0, 0, 1, 2, 3, -1, 5, 6, -1] * copies
    assert 17850 in ids
    assert ids.spelled([17850, 9]).to_pylist() == ["17850.0", "9"]


def test_another_spelling_is_a_new_id_only_beside_the_held_one():
    ids = Vocabulary(["17850.0", "7"])
    assert ids.extend(["17850", "7.0", "9"]).ids().tolist() == ["17850.0", "7", "9"]
    assert ids.extend(["7", "7.0"]).ids().tolist() == ["17850.0", "7", "7.0"]
