from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from hsrec_geo import Dataset, Recommender

START, HOUR = 1_700_000_000, 3_600


def dataset(rows):
    return Dataset.from_frames(pd.DataFrame(rows, columns=["user", "item", "time"]))


@pytest.fixture(scope="module")
def phases():
    """Each user stays with an item for four hours, and never returns to it."""
    rng = np.random.default_rng(0)
    return dataset(
        (user, items[(hour + user) % 80 // 4], START + hour * HOUR + user)
        for user, items in enumerate(rng.permutation(300) for _ in range(60))
        for hour in range(20)
    )


@pytest.fixture(scope="module")
def news():
    """Everyone reads the article of the day, but the first days had far more readers."""
    return dataset(
        (user, day, START + day * 24 * HOUR + user * 60)
        for day in range(20)
        for user in range(200 - 8 * day)
    )


def ndcg(model, split):
    return model.evaluate(split)["test"]["full"]["ndcg@10"]


def test_a_decay_is_chosen_that_puts_the_latest_item_first(phases):
    model = Recommender("frequency").fit(phases)
    assert model.model.config.decay < 0.85
    events = phases.interactions
    assert model.recommend(k=1)["item"].tolist() == phases.items.ids(events.item[19::20]).tolist()


def test_a_setting_that_is_given_is_kept_and_the_others_are_chosen(phases):
    config = Recommender("transitions", decay=0.99, backward=0.37).fit(phases).model.config
    assert (config.decay, config.backward) == (0.99, 0.37)
    assert config.people_weight != 0.5 or config.trend_weight != 1


def test_the_half_life_follows_the_news(news):
    split = news.split("global-time")
    chosen, plain = (
        Recommender("trending", filter_seen=False, half_life=days).fit(split) for days in (None, 0)
    )
    assert 0 < chosen.model.config.half_life < 1
    assert ndcg(plain, split) < 0.1 < 0.8 < ndcg(chosen, split)


@pytest.mark.parametrize("protocol", ["global-time", "last-step"])
def test_test_events_change_no_setting(phases, protocol):
    split, events = phases.split(protocol), phases.interactions
    swapped = torch.where(split.before_test, events.item, events.item.flip(0))
    other = replace(split, data=phases.rebuild(replace(events, item=swapped)))
    first, second = (Recommender("tifuknn").fit(own).model.config for own in (split, other))
    assert first == second


def test_without_validation_the_defaults_stay():
    config = Recommender("ease").fit(dataset([("a", "x", 1), ("b", "y", 1)])).model.config
    assert (config.decay, config.people_weight, config.ridge) == (0.95, 0.5, 300)


def test_an_update_that_cannot_validate_keeps_what_was_chosen(phases):
    model = Recommender("frequency").fit(phases)
    before = model.model.config
    after = model.update(pd.DataFrame({"user": [0], "item": [1], "time": START + 21 * HOUR}))
    assert (after.model.config.decay, after.model.config.half_life) == (
        before.decay,
        before.half_life,
    )
