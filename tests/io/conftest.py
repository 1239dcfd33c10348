import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def log():
    """12 users with 6 events each, five days apart, oldest first."""
    rng = np.random.default_rng(0)
    user, place = np.divmod(np.arange(72), 6)
    items = np.concatenate([rng.permutation(15)[:6] for _ in range(12)])
    at = pd.Timestamp("2024-01-13 08:30") + pd.to_timedelta(place * 7207 + user * 31, "min")
    return pd.DataFrame({"user": [f"u{n:02}" for n in user], "item": items, "timestamp": at})


@pytest.fixture(scope="session")
def steps_of():
    """Lists a user's steps, each as a list of its items."""

    def steps_of(data, user):
        events = data.interactions
        own = (events.user == data.users.indices([user])[0]).numpy()
        items = pd.Series(data.items.ids(events.item[own]))
        return items.groupby(events.step[own].numpy()).agg(list).tolist()

    return steps_of
