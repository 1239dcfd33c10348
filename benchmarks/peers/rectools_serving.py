"""Times RecTools' SASRec for `serving.py`, and prints JSON.

RecTools needs numpy below 2, so this runs in an environment of its own:

    python -m venv peer && peer/bin/pip install torch==2.13.0
    peer/bin/pip install "rectools[torch]==0.19.0" torch==2.13.0
"""

import argparse
import json
from importlib.metadata import version
from typing import Any

import pandas as pd
import torch
from pytorch_lightning import Trainer
from rectools.dataset import Dataset
from rectools.models import SASRecModel
from timing import median_ms


def one_step() -> Trainer:
    """Serving takes the same time whatever the weights."""
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    return Trainer(max_steps=1, accelerator="cpu", enable_checkpointing=False, **quiet)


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


def main() -> None:
    """Reads the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events", help="CSV with user_id, item_id and datetime in nanoseconds")
    parser.add_argument("--users", type=int, nargs="+", required=True)
    parser.add_argument("--lengths", type=int, nargs="+", required=True)
    parser.add_argument("--repeats", type=int, required=True)
    arguments = parser.parse_args()

    torch.set_num_threads(1)
    events = pd.read_csv(arguments.events)
    events = events.assign(datetime=pd.to_datetime(events["datetime"]), weight=1.0)
    runs = [measure(events, arguments.users, n, arguments.repeats) for n in arguments.lengths]
    versions = {name: version(name) for name in ("rectools", "torch", "numpy", "pandas")}
    print(json.dumps({"versions": versions, "runs": runs}))


if __name__ == "__main__":
    main()
