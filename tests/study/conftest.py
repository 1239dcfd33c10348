import numpy as np
import pandas as pd
import pytest

from hsrec_geo import Dataset, Recommender, compare
from hsrec_geo.datasets import synthetic


@pytest.fixture(scope="session")
def tables():
    return synthetic(users=40, items=144, mean_length=8)


@pytest.fixture(scope="session")
def split(tables):
    return Dataset.from_frames(*tables).split("last-event")


@pytest.fixture(scope="session")
def shop():
    """Baskets of two staples and two other items. Titles and ids are long, markup or Hebrew."""
    rng = np.random.default_rng(0)
    rows = [
        (f"<img src=x>{user}", item, 1_700_000_000 + 3_600 * (50 * week + user))
        for user in range(30)
        for week in range(6)
        for item in (user % 10, 10 + user % 7, *(17 + rng.permutation(23)[:2]))
    ]
    forms = "<script>{}</script>", "W" * 150 + "{}", "\u05e9\u05dc\u05d5\u05dd {}", "&amp; {}"
    items = pd.DataFrame({"item": range(40), "title": [forms[n % 4].format(n) for n in range(40)]})
    events = pd.DataFrame(rows, columns=["user", "item", "time"])
    return Dataset.from_frames(events, items=items).split("last-step")


@pytest.fixture(scope="session")
def judged(shop):
    """A weak `hsrec` against the baselines that suit the shop."""
    off = dict.fromkeys(["repeat", "people", "trend", "words"], False)
    fixed = {"people_decay": 0.7, "decay": 0.95, "half_life": 5, "trend_weight": 0.2}
    return compare(shop, settings={"dim": 8, "epochs": 1, "learning_rate": 0} | off | fixed)


@pytest.fixture
def fits(monkeypatch):
    """Lists the models that are trained. `fits.faults[n]` is raised in place of the n-th."""

    class Fits(list):
        pass

    def fit(self, *arguments, **options):
        seen.append(self)
        if len(seen) in seen.faults:
            raise seen.faults[len(seen)]
        return real(self, *arguments, **options)

    seen, real = Fits(), Recommender.fit
    seen.faults = {}
    monkeypatch.setattr(Recommender, "fit", fit)
    return seen
