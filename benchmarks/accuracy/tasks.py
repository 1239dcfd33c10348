"""Real logs, each cut once: what came before the cut, and each known user's next basket."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from hsrec_geo import Dataset, Recommender

DISCOUNT = 1 / np.log2(np.arange(2, 12))

# The events, and the share of them before the cut. Without times, the cut is before each user's
# last basket.
TASKS = {
    "online-retail": ("online-retail/orders.csv.bz2", 0.8),
    "ta-feng": ("ta-feng/interactions.tsv.gz", None),
    "foursquare-nyc": ("foursquare-nyc/interactions.tsv.gz", 0.85),
    "globo-news": ("globo-news/interactions.tsv.gz", 0.97),
    "amazon-beauty": ("amazon-beauty/interactions.tsv", 0.9),
}
TABLES = {"amazon-beauty": {"kg": "amazon-beauty/kg.tsv", "items": "amazon-beauty/items.tsv"}}


@dataclass(frozen=True)
class Task:
    """The data that a model gets, and the items that each user chose next."""

    name: str
    past: pd.DataFrame
    truth: dict[str, set[str]]
    tables: dict[str, Path]

    @classmethod
    def of(cls, name: str, root: Path, earlier: bool = False) -> "Task":
        """With `earlier`, the same cut is made again in the past, for choosing settings."""
        file, share = TASKS[name]
        past = _read(root / file)
        for _ in range(1 + earlier):
            past, following = _cut(past, share)
        tables = {role: root / table for role, table in TABLES.get(name, {}).items()}
        return cls(name, past, following.groupby("user")["item"].agg(set).to_dict(), tables)

    @property
    def events(self) -> pd.DataFrame:
        """`past`, with an order's number named as such."""
        return self.past if TASKS[self.name][1] else self.past.rename(columns={"time": "order_id"})

    @cached_property
    def data(self) -> Dataset:
        """All that a model gets."""
        return Dataset.from_frames(self.events, **self.tables)

    def measure(self, model: Recommender) -> dict[str, float]:
        """The metrics of a model's lists."""
        return measure(model.recommend(list(self.truth)), self.truth)

    def sample(self, users: int, seed: int) -> "Task":
        """The same job for a business that has only so many of these users."""
        kept = np.random.default_rng(seed).choice(list(self.truth), users, replace=False).tolist()
        past = self.past[self.past["user"].isin(kept)]
        return replace(self, past=past, truth={user: self.truth[user] for user in kept})


def measure(lists: pd.DataFrame, truth: dict[str, set[str]]) -> dict[str, float]:
    """Recall and NDCG at 10 of a table of recommendations, by a count of its own."""
    hit = [item in truth[user] for user, item in zip(lists["user"], lists["item"], strict=True)]
    found = lists[hit].assign(gain=lambda rows: DISCOUNT[rows["rank"] - 1], hits=1)
    found = found.groupby("user")[["gain", "hits"]].sum().reindex(list(truth), fill_value=0)
    wanted = np.array([len(items) for items in truth.values()])
    ndcg = found["gain"] / DISCOUNT.cumsum()[wanted.clip(max=10) - 1]
    recall = (found["hits"] / wanted).mean()
    return {"users": len(truth), "recall@10": recall, "ndcg@10": ndcg.mean(), "se": ndcg.sem()}


def _read(file: Path) -> pd.DataFrame:
    """User, item and time, in seconds or as the number of the order. Each such row is kept once."""
    log = pd.read_csv(file, sep="\t" if ".tsv" in file.suffixes else ",", dtype=str)
    if "InvoiceNo" in log:  # Neither guests nor returns, and each invoice at its first time.
        log = log[log["CustomerID"].notna() & (log["Quantity"].astype(int) > 0)]
        time = pd.to_datetime(log["InvoiceDate"]).groupby(log["InvoiceNo"]).transform("min")
        columns = log["CustomerID"].str[:-2], log["StockCode"], time.dt.as_unit("s").astype(int)
    elif "order_id" in log:
        columns = log["user_id"], log["item_id"], pd.factorize(log["order_id"])[0]
    else:
        time = log["timestamp"].astype(int)
        columns = log["user_id"], log["item_id"], time // (1000 if time.max() > 10**11 else 1)
    return pd.DataFrame(dict(zip(("user", "item", "time"), columns, strict=True))).drop_duplicates()


def _cut(log: pd.DataFrame, share: float | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    times = log.groupby("user")["time"]
    if share:
        past = log["time"] < log["time"].quantile(share)
    else:
        past = (log["time"] < times.transform("max")) | (log["time"] == times.transform("min"))
    later = log[~past & log["user"].isin(log["user"][past])]
    return log[past], later[later["time"] == later.groupby("user")["time"].transform("min")]
