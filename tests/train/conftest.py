import numpy as np
import pandas as pd
import pytest

from hsrec_geo import Dataset
from hsrec_geo.train import fit


@pytest.fixture(scope="session")
def train(tiny_config):
    """Fits a small model. Keywords are settings, except those that `fit` itself takes."""

    def train(name, split, **settings):
        run = {
            k: settings.pop(k)
            for k in ("start", "checkpoint", "resume", "progress")
            if k in settings
        }
        return fit(name, tiny_config(name, **settings), split, **run)

    return train


@pytest.fixture(scope="session")
def ring():
    """Each of 60 users goes six steps round a ring of 30 items, which are in brands of three."""
    user, step = np.divmod(np.arange(360), 6)
    item = [f"i{number}" for number in (user + step) % 30]
    events = pd.DataFrame({"user": user, "item": item, "time": 1_700_000_000 + 60 * step})
    facts = [(f"i{number}", "brand", f"b{number // 3}") for number in range(30)]
    return Dataset.from_frames(events, pd.DataFrame(facts, columns=["head", "relation", "tail"]))


@pytest.fixture(scope="session")
def clubs():
    """Each of 60 users takes all six items of one of five shelves, in an order of their own."""
    user, step = np.divmod(np.arange(360), 6)
    place = np.random.default_rng(0).permuted(step.reshape(60, 6), axis=1).ravel()
    events = {"user": user, "item": user % 5 * 6 + place, "time": 1_700_000_000 + 60 * step}
    return Dataset.from_frames(pd.DataFrame(events))
