import pandas as pd
import pytest
import torch

from hsrec_geo import Dataset, InputError, Recommender
from hsrec_geo.train import recipes

LATER = 1_900_000_000


@pytest.fixture
def splits(monkeypatch):
    """The splits that training is given."""
    seen, fit = [], recipes.fit
    monkeypatch.setattr(recipes, "fit", lambda *a, **k: seen.append(a[2]) or fit(*a, **k))
    return seen


def marked(split, mask):
    data, events = split.data, split.data.interactions
    return set(
        zip(data.users.ids(events.user[mask]), data.items.ids(events.item[mask]), strict=True)
    )


def test_training_for_use_holds_back_the_latest_tenth_and_then_learns_it(fit, events, splits):
    model, held_back = fit(epochs=1), ~splits[0].train
    times = splits[0].data.interactions.time[held_back] // 10**9
    assert sorted(times) == sorted(events["time"].nlargest(len(events) // 10))
    assert model.model.popularity.sum() == len(events)
    assert len(model.data.interactions) == len(events)


def test_training_goes_on_with_new_users_and_items_beside_the_old(model, events, tmp_path):
    new = pd.DataFrame(
        [(f"n{u}", item, LATER + t) for u in range(60) for t, item in enumerate(["f1", "sequel"])],
        columns=["user", "item", "time"],
    )
    model.observe({"observed": ["f1", "f2"]}).save(tmp_path)
    grown = Recommender.load(tmp_path).update(new, epochs=8)
    assert grown.recommend(histories=["f1"])["item"][0] == "sequel"
    assert len(grown.data.interactions) == len(events) + len(new) + 2
    assert (grown.model.popularity[:96] >= model.model.popularity).all()
    assert grown.settings["epochs"] == 8
    assert "fallback" not in grown.recommend(["5", "n5", "observed"])


def test_it_starts_from_the_old_weights_and_doubles_no_event(model, events, same):
    before = model.recommend("5")
    model.update(events, epochs=1, learning_rate=0)
    same(model.recommend("5"), before)
    assert len(model.data.interactions) == len(events)


def test_an_update_validates_on_new_events_alone_or_else_is_brief(fit, splits):
    model = fit("sasrec")
    users = [f"new{n}" for n in range(150)] * 2
    log = pd.DataFrame({"user": users, "item": "f1", "time": LATER + pd.RangeIndex(300)})
    model.settings.pop("epochs")
    model.update(log[:3])
    assert (splits[1].train.all(), len(model.outcome.epochs)) == (True, 2)
    model.update(log, epochs=1)
    assert splits[2].data.interactions.time[splits[2].valid].min() > (LATER + 150) * 10**9


def test_without_a_refit_it_is_judged_on_no_event_that_it_has_learned(fit, events, splits):
    model = fit(epochs=1, refit=False)
    new = pd.DataFrame({"user": [*map(str, range(1, 41)), *["0"] * 3], "item": "new"})
    model.update(new.assign(time=LATER + new.index))
    first, second = splits
    assert not marked(second, second.valid) & marked(first, first.train)
    assert marked(first, first.train) <= marked(second, second.train)
    assert 8 <= second.valid.sum() == (~second.train).sum() <= 9


def test_without_histories_it_asks_for_the_old_events(shared, events, tmp_path):
    shared.save(tmp_path, histories=False)
    model = Recommender.load(tmp_path)
    with pytest.raises(InputError, match="old events"):
        model.update(events[:50])
    assert len(model.update(events, epochs=1).data.interactions) == len(events)


def test_the_shape_of_a_model_stays_while_open_training_settings_follow_the_data(model):
    with pytest.raises(InputError, match="dim is 16"):
        model.update(dim=32)
    with pytest.raises(InputError, match="min_count="):
        model.update(reading={"min_count": 5})
    assert (model.model.config.layers, model.model.config.filter_seen) == (1, True)
    dropout = model.model.config.dropout
    addict = pd.DataFrame({"who": "1", "item": "f1", "time": LATER + pd.RangeIndex(1500)})
    model.update(addict, reading={"user_column": "who"}, epochs=1, dim=16, layers="auto")
    assert (model.model.config.layers, model.model.config.filter_seen) == (1, True)
    assert model.model.config.dropout < dropout


def test_a_resumed_run_is_identical(fit, data, shared, tmp_path):
    checkpoint = tmp_path / "checkpoint"
    Recommender(**(shared.settings | {"epochs": 1})).fit(data, checkpoint=checkpoint)
    resumed = Recommender(**shared.settings).fit(data, checkpoint=str(checkpoint), resume=True)
    assert all(map(torch.equal, resumed.model.parameters(), shared.model.parameters()))


def test_it_trains_without_any_graph(fit, events):
    model = fit(on=Dataset.from_frames(events), epochs=1)
    assert "other people chose it" in str(model.explain("5"))


def test_events_of_one_time_are_judged_by_the_last_of_them(events):
    data = Dataset.from_frames(events.assign(time=1_700_000_000))
    outcome = Recommender("sasrec", dim=8, patience=2).fit(data).outcome
    assert outcome.epochs[0].ndcg is not None
    assert len(outcome.epochs) == outcome.best_epoch + 2


def test_with_nothing_to_validate_on_training_is_short_unless_asked(caplog):
    data = Dataset.from_frames(pd.DataFrame({"user": "u", "item": ["a", "b"]}))
    with caplog.at_level("INFO"):
        assert len(Recommender("sasrec", dim=4).fit(data).outcome.epochs) == 20
    assert "No event can validate" in caplog.text
    assert len(Recommender("sasrec", dim=4, epochs=22).fit(data).outcome.epochs) == 22
