import numpy as np
import pytest

from hsrec_geo import Dataset, Exported, Recommender
from hsrec_geo.counts import entries
from hsrec_geo.datasets import synthetic
from hsrec_geo.evaluation import rank_held_out
from hsrec_geo.ranking.catalogue import Catalogue, Encoding
from hsrec_geo.ranking.index import Index
from hsrec_geo.ranking.scores import Scores


@pytest.fixture(scope="module")
def split():
    return Dataset.from_frames(*synthetic(users=60, items=1500, mean_length=10)).split()


@pytest.fixture(scope="module")
def indexed(fit, split):
    """It has validated and fitted its gates by the index, with no draft to fall back on."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("hsrec_geo.ranking.index.INDEXED_FROM", 1000)
        patch.setattr(Scores, "shortlist", None)
        model = fit(on=split, epochs=1)
        return model, model.recommend()


@pytest.mark.parametrize("largest_table", [0, 10**6])
def test_the_nearest_items_hold_the_largest_products(monkeypatch, largest_table):
    monkeypatch.setattr(entries, "LARGEST_TABLE", largest_table)
    rng, size = np.random.default_rng(0), 3000
    vectors = rng.normal(size=(size, 9)).astype(np.float32)
    keys = np.stack([rng.integers(-1, 3, size), rng.integers(3, 400, size)], axis=1)
    row, key = np.tile(np.arange(4), 8), np.repeat([0, 1, 1, -1, 7, 7, 50, 399], 4)
    value = rng.normal(3, 6, 32).astype(np.float32)
    users = Encoding(rng.normal(size=(4, 9)).astype(np.float32), np.zeros(4), row, key, value)
    expected = users.dense @ vectors.T
    for own, held, gain in zip(row[key >= 0], key[key >= 0], value[key >= 0], strict=True):
        expected[own] += gain * (keys == held).any(1)

    catalogue = Catalogue(vectors, keys, np.ones(size))
    assert catalogue.products(users) == pytest.approx(expected, abs=1e-4)
    for items, scores, every in zip(*catalogue.nearest(users, 100), expected, strict=True):
        assert set(every.argsort()[-10:]) <= set(items)
        assert scores[items >= 0] == pytest.approx(every[items[items >= 0]], abs=1e-4)


@pytest.fixture(scope="module")
def plain(indexed):
    return Recommender()._accept(indexed[0].trained.snapshot())


def test_lists_by_the_index_are_nearly_those_without(indexed, plain):
    both = plain.recommend().merge(lists := indexed[1], on=["user", "item"])
    assert len(both) >= 0.99 * len(lists)
    assert list(both["score_x"]) == pytest.approx(list(both["score_y"]), abs=1e-4)


def test_rules_hold_and_lists_are_full(indexed, split):
    model, ids = indexed[0], split.data.items.ids()
    first = model.recommend("1")["item"][0]
    listed = model.recommend("1", 20, allow=ids[::2], boost={first: -50})
    assert len(listed) == 20
    assert set(listed["item"]) <= set(ids[::2]) - {first}
    assert len(model.recommend("1", 60, max_per={"director": 1})) == 60


def test_evaluation_gives_the_same_first_ranks_and_ties_the_rest(indexed, plain, split):
    results = [rank_held_out(x.trained.ranker, split, split.test) for x in (indexed[0], plain)]
    own, whole = (result.ranks for result in results)
    first, late = whole.full <= 10, whole.full > 300
    assert min(first.sum(), late.sum()) > 0
    assert own.full[first].tolist() == pytest.approx(whole.full[first].tolist(), abs=1)
    assert own.full[late].unique().tolist() == [len(split.data.items)]
    assert own.sampled[first].tolist() == pytest.approx(whole.sampled[first].tolist(), abs=1)
    scores = plain.trained.ranker.scores(results[1].cases.query)  # Some items tie.
    best = scores.gather(1, own.lists[:, :1])[:, 0]
    assert best.tolist() == pytest.approx(scores.amax(1).tolist(), abs=1e-4)


def test_an_export_brings_its_index(fit, split, same, tmp_path, monkeypatch):
    monkeypatch.setattr("hsrec_geo.ranking.index.INDEXED_FROM", 1000)
    fit("sasrec", on=split, epochs=1).export(tmp_path)
    expected = Recommender.load(tmp_path).recommend("1")
    monkeypatch.setattr(Index, "build", None)
    monkeypatch.setattr(Scores, "shortlist", None)
    same(Exported.load(tmp_path).recommend("1"), expected)
