"""Trains one of RecBole's models.

RecBole needs older releases of several packages, so this runs in an environment of its own:

    python -m venv recbole && recbole/bin/pip install torch==2.13.0
    recbole/bin/pip install recbole==1.2.1 "numpy<2" "pandas<3" "scipy<1.13" "setuptools<81"
"""

import itertools
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from recbole.config import Config
from recbole.data import create_dataset, data_preparation
from recbole.data.interaction import Interaction
from recbole.utils import get_model, get_trainer, init_seed
from torch.nn.utils.rnn import pad_sequence

from benchmarks.peers.external.job import answer
from benchmarks.peers.external.recbole_data import NAME, write_atomic
from benchmarks.peers.external.recbole_kgat import PlainKGAT
from benchmarks.peers.external.watches import Watch, measure

SCORED_USERS = 256


class RecBole:
    """A `watches.Peer`. A row is one event, with its own padded window if the model reads one."""

    def __init__(self, model: str, settings: dict[str, Any]) -> None:
        self.config = config = Config(model, NAME, config_dict=settings | {"use_gpu": False})
        init_seed(config["seed"], config["reproducibility"])
        self.dataset = create_dataset(config)
        by_user = self.dataset.inter_feat.groupby("user_id")["item_id"]
        self.histories = {user: torch.tensor(items.to_numpy()) for user, items in by_user}
        self.loader, _, _ = data_preparation(config, self.dataset)

        rows = self.loader._dataset
        self.model = (PlainKGAT if model == "KGAT" else get_model(model))(config, rows)
        if model == "KSR":  # It loads this in float64, and then fails to multiply by it.
            self.model.relation_Matrix = self.model.relation_Matrix.float()
        self.trainer = get_trainer(config["MODEL_TYPE"], model)(config, self.model)
        self.rows = self.events = len(rows)
        self.batch_rows = getattr(self.loader, "general_dataloader", self.loader).step

    def train(self, watch: Watch) -> None:
        self.trainer.optimizer.register_step_post_hook(lambda *_: watch.step())
        watch.start()
        for epoch in itertools.count():
            self.trainer._train_epoch(self.loader, epoch)
            watch.epoch()

    @torch.no_grad()
    def top_ten(self, targets: pd.DataFrame) -> pd.DataFrame:
        # RecBole's own evaluation would leave seen items in for a sequential model.
        self.model.eval()
        users = self.dataset.token2id("user_id", [str(user) for user in targets["user_id"]])
        best = torch.cat([self._best(part) for part in torch.tensor(users).split(SCORED_USERS)])
        items = self.dataset.id2token("item_id", best.flatten().numpy()).astype(int)
        lists = pd.DataFrame(
            {"user_id": targets["user_id"].to_numpy().repeat(10), "item_id": items}
        )
        return lists.assign(rank=lists.index % 10 + 1)

    def _best(self, users: torch.Tensor) -> torch.Tensor:
        histories = [self.histories[user] for user in users.tolist()]
        recent = [items[-self.config["MAX_ITEM_LIST_LENGTH"] :] for items in histories]
        inputs = {
            "user_id": users,
            "item_id_list": pad_sequence(recent, batch_first=True),
            "item_length": torch.tensor([len(items) for items in recent]),
        }
        scores = self.model.full_sort_predict(Interaction(inputs)).view(len(users), -1)
        scores[:, 0] = -torch.inf  # the padding item
        scores.scatter_(1, pad_sequence(histories, batch_first=True), -torch.inf)
        return scores.topk(10).indices


def run(
    model: str,
    settings: dict[str, Any],
    limits: dict[str, Any],
    targets: pd.DataFrame | None = None,
    **tables: pd.DataFrame,
) -> dict[str, Any]:
    """Trains and measures. Settings that are not given keep RecBole's defaults."""
    peer = RecBole(model, write_atomic(Path.cwd(), **tables) | settings)
    return {"model": model, "settings": settings} | measure(peer, targets, limits)


if __name__ == "__main__":
    answer(run, "recbole")
