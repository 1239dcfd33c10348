"""Times RecTools' SASRec for `serving.py`. `rectools_setup.py` says how to install it."""

from typing import Any

import pandas as pd
from job import answer
from pytorch_lightning import Trainer
from rectools.dataset import Dataset
from rectools.models import SASRecModel
from rectools_setup import interactions, quiet_trainer
from timing import median_ms


def one_step() -> Trainer:
    """Serving takes the same time whatever the weights."""
    return quiet_trainer(max_steps=1)


def measure(events: pd.DataFrame, users: list[int], length: int, repeats: int) -> dict[str, Any]:
    """Times single users, in two ways, and then all users."""
    size = {"n_factors": 64, "n_blocks": 2, "n_heads": 2, "session_max_len": length}
    model = SASRecModel(**size, loss="BCE", get_trainer_func=one_step, recommend_torch_device="cpu")
    whole = Dataset.construct(events)
    model.fit(whole)
    # Given the whole data set, RecTools filters all of it at every call. These spare it that.
    own = {user: Dataset.construct(events[events["user_id"] == user]) for user in users}
    everyone = events["user_id"].unique()
    return {
        "settings": size,
        "one_user_ms": median_ms(lambda user: model.recommend([user], own[user], 10, True), users),
        "one_user_from_all_events_ms": median_ms(
            lambda user: model.recommend([user], whole, 10, True), users
        ),
        "all_users_ms": median_ms(
            lambda _: model.recommend(everyone, whole, 10, True), range(repeats)
        ),
    }


def run(events: pd.DataFrame, users: list[int], lengths: list[int], repeats: int) -> dict[str, Any]:
    """Measures at each length of history."""
    return {"runs": [measure(interactions(events), users, length, repeats) for length in lengths]}


if __name__ == "__main__":
    answer(run, "rectools")
