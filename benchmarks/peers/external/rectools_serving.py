"""Times RecTools' SASRec for `serving.py`. `rectools_setup.py` says how to install it."""

from typing import Any

import pandas as pd
from pytorch_lightning import Trainer
from rectools.dataset import Dataset
from rectools.models import SASRecModel

from benchmarks.peers.external.job import answer
from benchmarks.peers.external.rectools_setup import interactions, quiet_trainer
from benchmarks.speed.timing import median_ms


def one_step() -> Trainer:
    """Serving takes the same time whatever the weights."""
    return quiet_trainer(max_steps=1)


def run(
    events: pd.DataFrame, users: list[int], sizes: dict[str, int], repeats: int
) -> dict[str, Any]:
    """Times single users, in two ways, and then all users."""
    events = interactions(events)
    model = SASRecModel(
        **sizes, loss="BCE", get_trainer_func=one_step, recommend_torch_device="cpu"
    )
    whole = Dataset.construct(events)
    model.fit(whole)
    # Given the whole data set, RecTools filters all of it at every call. These spare it that.
    own = {user: Dataset.construct(events[events["user_id"] == user]) for user in users}
    everyone = events["user_id"].unique()
    return {
        "settings": sizes,
        "one_user_ms": median_ms(lambda user: model.recommend([user], own[user], 10, True), users),
        "one_user_from_all_events_ms": median_ms(
            lambda user: model.recommend([user], whole, 10, True), users
        ),
        "all_users_ms": median_ms(
            lambda _: model.recommend(everyone, whole, 10, True), range(repeats)
        ),
    }


if __name__ == "__main__":
    answer(run, "rectools")
