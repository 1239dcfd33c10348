"""Trains one of RecTools' transformers. `rectools_setup.py` says how to install it."""

from functools import partial
from typing import Any

import pandas as pd
from pytorch_lightning import Trainer, seed_everything
from pytorch_lightning.callbacks import LambdaCallback
from rectools.dataset import Dataset
from rectools.dataset.context import get_context
from rectools.models import HSTUModel, SASRecModel
from rectools.models.nn.transformers.ligr import LiGRLayers

from benchmarks.peers.external.job import answer
from benchmarks.peers.external.rectools_setup import interactions, quiet_trainer
from benchmarks.peers.external.watches import Watch, measure

MODELS = {
    "SASRec": SASRecModel,
    "eSASRec": partial(SASRecModel, transformer_layers_type=LiGRLayers),
    "HSTU": HSTUModel,
}


class RecTools:
    """A `watches.Peer`. A row is one user's latest events, padded to the window."""

    def __init__(
        self, model: str, settings: dict[str, Any], events: pd.DataFrame, device: str
    ) -> None:
        self.dataset, self.device = Dataset.construct(interactions(events)), device
        self.model = MODELS[model](
            **settings, recommend_torch_device=device, get_trainer_func=lambda: self._trainer()
        )

    def train(self, watch: Watch) -> None:
        self.watch = watch
        self.model.fit(self.dataset)

    def top_ten(self, targets: pd.DataFrame) -> pd.DataFrame:
        model = self.model
        context = get_context(interactions(targets)) if model.require_recommend_context else None
        lists = model.recommend(targets["user_id"], self.dataset, 10, True, context=context)
        model.torch_model.train()
        return lists

    def _trainer(self) -> Trainer:
        # RecTools copies its trainer deeply, which leaves only functions as they are.
        callback = LambdaCallback(
            on_train_start=lambda *_: self._start(),
            on_train_batch_end=lambda *_: self.watch.step(),
            on_train_epoch_end=lambda *_: self.watch.epoch(),
        )
        return quiet_trainer(self.device, max_epochs=-1, callbacks=[callback])

    def _start(self) -> None:
        users = self.model.data_preparator.train_dataset.interactions.df["user_id"]
        self.rows, self.batch_rows = users.nunique(), self.model.batch_size
        self.events = len(users) - self.rows
        self.model.is_fitted = True  # so that it recommends between epochs
        self.watch.start()


def run(
    model: str,
    settings: dict[str, Any],
    limits: dict[str, Any],
    events: pd.DataFrame,
    targets: pd.DataFrame | None = None,
    device: str = "cpu",
) -> dict[str, Any]:
    """Trains and measures. Settings that are not given keep RecTools' defaults."""
    seed_everything(0, verbose=False)
    peer = RecTools(model, settings, events, device)
    return {"model": model, "settings": settings, "device": device} | measure(peer, targets, limits)


if __name__ == "__main__":
    answer(run, "rectools")
