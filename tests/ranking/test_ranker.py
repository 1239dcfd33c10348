import pytest
import torch
from torch.testing import assert_close

from hsrec_geo.loader import Query
from hsrec_geo.ranking import EXCLUDED, Ranker
from hsrec_geo.ranking import scorer as module


@pytest.mark.parametrize(
    ("trained", "asked", "filtered"),
    [(True, None, True), (False, None, False), (True, False, False), (False, True, True)],
)
def test_the_filter_covers_targets_of_the_whole_history(
    typed_shop, random_model, histories_of, trained, asked, filtered
):
    model = random_model("sasrec", typed_shop, max_length=2, filter_seen=trained)
    histories = histories_of([[3, 1, 4, 5], [9]], targets=[[1, 1, 0, 1], [1]])
    excluded = (Ranker(model, asked).scores(Query(histories)) == EXCLUDED).nonzero().tolist()
    assert excluded == ([[0, 1], [0, 3], [0, 5], [1, 9]] if filtered else [])


@pytest.mark.parametrize("name", ["popular", "hsrec"])
def test_an_empty_history_gets_popularity(typed_shop, random_model, histories_of, name):
    ranker = Ranker(random_model(name, typed_shop, filter_seen=True))
    histories, events = histories_of([[], [3, 1], []]), typed_shop.interactions
    scores, popularity = (
        ranker.scores(Query(histories)),
        events.item[events.target].bincount(minlength=40),
    )
    assert scores[[0, 2]].tolist() == [popularity.tolist()] * 2
    assert_close(scores[1:2], ranker.scores(Query(histories[1:2])))
    assert ranker.scores(Query(histories[:1])).tolist() == [popularity.tolist()]


@pytest.mark.parametrize("value", [torch.nan, torch.inf])
def test_a_score_that_is_no_number_is_an_error(typed_shop, random_model, histories_of, value):
    model = random_model("sasrec", typed_shop, item_bias=True)
    model.bias.data[0] = value
    with pytest.raises(FloatingPointError, match="NaN or infinite"):
        Ranker(model).scores(Query(histories_of([[1, 2]])))


def test_scoring_draws_no_random_number_even_if_the_model_was_training(
    typed_shop, random_model, histories_of
):
    model, state = random_model("hsrec", typed_shop, dropout=0.5).train(), torch.get_rng_state()
    ranker, histories = Ranker(model), histories_of([[1, 2, 3]])
    assert torch.equal(ranker.scores(Query(histories)), ranker.scores(Query(histories)))
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize(("most_scores", "size"), [(1, 1), (120, 3), (10**6, 7)])
def test_chunks_cover_each_row_once(
    typed_shop, random_model, histories_of, monkeypatch, most_scores, size
):
    monkeypatch.setattr(module, "CHUNK_SCORES", most_scores)
    monkeypatch.setattr(module, "FEWEST_ROWS", 1)
    ranker, histories = Ranker(random_model("popular", typed_shop)), histories_of([[1]] * 7)
    chunks = [histories.user[rows].tolist() for rows in ranker.chunks(Query(histories))]
    assert chunks == [part.tolist() for part in torch.arange(7).split(size)]
    assert list(ranker.chunks(Query(histories[:0]))) == []
