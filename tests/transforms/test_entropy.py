import itertools
import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import torch

from hsrec_geo import Dataset, InputError
from hsrec_geo.transforms import Split, entropy_filter, user_entropy


def random_split(seed):
    """Short histories with gaps among the ratings. User 0 rated nothing."""
    rng = np.random.default_rng(seed)
    user, item = rng.integers([20, 50], size=(150, 2)).T
    rating = np.where(user == 0, np.nan, rng.choice([1, 2, 2.5, 3, 4, 5, np.nan], 150))
    return Dataset.from_frames(pd.DataFrame({"user": user, "item": item, "rating": rating})).split()


def all_training(*ratings):
    """One user for each list of ratings."""
    rows = [(f"{user:03}", "i", rating) for user, own in enumerate(ratings) for rating in own]
    data = Dataset.from_frames(pd.DataFrame(rows, columns=["user", "item", "rating"]))
    everything = torch.ones(len(rows), dtype=torch.bool)
    return Split(data, "all", everything, ~everything, ~everything)


def slow_entropy(split, bins):
    events, counts = split.data.interactions, [Counter() for _ in range(len(split.data.users))]
    for user, rating, trains in zip(events.user, events.rating.tolist(), split.train, strict=True):
        if trains and not math.isnan(rating):
            counts[user][rating if bins == "ratings" else (rating > 3, rating < 3)] += 1
    shares = [[count / own.total() for count in own.values()] for own in counts]
    return [-sum(p * math.log(p) for p in own) if own else math.nan for own in shares]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("bins", ["ratings", "sentiment"])
def test_entropy_and_filter_match_the_definition(seed, bins):
    split = random_split(seed)
    expected = slow_entropy(split, bins)
    np.testing.assert_allclose(user_entropy(split, bins), expected, atol=1e-9)

    filtered, users = entropy_filter(split, 0.8, bins), split.data.interactions.user
    kept = [bool(t) and not expected[u] < 0.8 for u, t in zip(users, split.train, strict=True)]
    assert filtered.train.tolist() == kept != split.train.tolist()
    assert filtered.valid.equal(split.valid)
    assert filtered.test.equal(split.test)


@pytest.mark.parametrize("bins", ["ratings", "sentiment"])
def test_sentiment_labels_are_three_bins(bins):
    split = all_training(["positive"] * 3, ["Positive", "neutral", "negative"])
    assert user_entropy(split, bins).tolist() == pytest.approx([0, math.log(3)])


def test_without_a_training_rating_there_is_no_entropy():
    split = all_training([np.nan], [np.nan])
    assert user_entropy(split, "sentiment").isnan().tolist() == [True, True]
    assert entropy_filter(split, 1).train.all()


@pytest.mark.parametrize("bins", range(2, 11))
def test_an_even_spread_reaches_the_logarithm_of_its_bins(bins):
    assert entropy_filter(all_training(range(bins)), math.log(bins)).train.all()


def test_users_with_the_same_spread_are_never_parted():
    counts = itertools.permutations([1, 2, 3, 5, 7])
    split = all_training(*(np.repeat([1, 2, 3, 4, 5], count) for count in counts))
    assert entropy_filter(split, float(user_entropy(split).max())).train.all()


def test_errors_say_what_to_do():
    with pytest.raises(InputError, match=r"leaves no user: the highest .* is 0\.69"):
        entropy_filter(all_training([1, 5], [2]), 1)
    with pytest.raises(InputError, match="ratings or sentiment, not 'stars'"):
        user_entropy(all_training([1]), "stars")
    with pytest.raises(InputError, match="rating_column="):
        user_entropy(Dataset.from_frames(pd.DataFrame({"user": [1], "item": 1})).split())
