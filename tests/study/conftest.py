import pytest

from hsrec_geo import Dataset, Recommender
from hsrec_geo.datasets import synthetic


@pytest.fixture(scope="session")
def tables():
    return synthetic(users=40, items=144, mean_length=8)


@pytest.fixture(scope="session")
def split(tables):
    return Dataset.from_frames(*tables).split("last-event")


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
