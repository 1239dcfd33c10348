import copy

import pytest

from hsrec_geo import Dataset, Recommender
from hsrec_geo.datasets import synthetic

TINY = {"dim": 16, "epochs": 2, "max_length": 12, "learning_rate": 0.02, "device": "cpu"}


@pytest.fixture(scope="session")
def tables():
    return synthetic(users=80, items=96, mean_length=10)


@pytest.fixture(scope="session")
def events(tables):
    return tables[0]


@pytest.fixture(scope="session")
def data(tables):
    return Dataset.from_frames(*tables)


@pytest.fixture(scope="session")
def fit(data):
    def fit(name="hsrec", on=data, **settings):
        return Recommender(name, **(TINY | settings)).fit(on)

    return fit


@pytest.fixture(scope="session")
def shared(fit):
    return fit()


@pytest.fixture
def model(shared):
    """A copy, which a test may change."""
    return copy.deepcopy(shared)


@pytest.fixture
def warned(caplog):
    return lambda: [record.getMessage() for record in caplog.records if record.levelno >= 30]


@pytest.fixture(scope="session")
def same():
    """Asserts that two tables list the same items with the same scores, whoever the user is."""

    def same(one, other):
        assert len(one)
        assert list(one["item"]) == list(other["item"])
        assert list(one["score"]) == pytest.approx(list(other["score"]), abs=1e-4)

    return same
