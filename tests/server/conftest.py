import shutil
import time

import pytest

from hsrec_geo import Dataset, Recommender
from hsrec_geo.datasets import synthetic


@pytest.fixture(scope="session")
def tables():
    return synthetic(users=30, items=60, mean_length=8)


@pytest.fixture(scope="session")
def saved(tables, tmp_path_factory):
    model = Recommender(dim=8, epochs=1, device="cpu").fit(Dataset.from_frames(*tables))
    model.save(folder := tmp_path_factory.mktemp("saved"))
    return folder


@pytest.fixture
def folder(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "model")


@pytest.fixture
def server(serve, folder):
    return serve(folder)


@pytest.fixture(scope="session")
def until():
    """Waits for what another thread will bring about."""

    def until(condition):
        for _ in range(12_000):
            if condition():
                return
            time.sleep(0.005)
        pytest.fail("it never happened")

    return until
