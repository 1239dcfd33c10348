"""A split, its negatives and its ranks as tables, under the user's own ids."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from hsrec_geo.data import Corpus
from hsrec_geo.evaluation import Result
from hsrec_geo.io.times import UNITS
from hsrec_geo.transforms import Split, unseen

_BLOCK_ROWS = 2**18


def parts(split: Split) -> dict[str, Tensor]:
    """Marks each event once.

    A held-out event of a type that is not predicted, such as a view, goes with the targets around
    it. The `rest` are of a predicted type, yet the split neither learns nor predicts them.
    """
    events = split.data.interactions
    rest = events.target & ~(split.train | split.valid | split.test)
    held_out, late = ~split.train & ~rest, unseen(events, split.test)
    return {"train": split.train, "valid": held_out & ~late, "test": held_out & late, "rest": rest}


def event_tables(data: Corpus, index: Tensor) -> Iterator[pd.DataFrame]:
    """The events with these numbers, in columns that are recognised by name."""
    events = data.interactions
    has_orders = not data.timed and bool((events.step.diff() == 0).any())
    for block in index.split(_BLOCK_ROWS):
        table = _pairs(data, events.user[block], events.item[block])
        if data.timed:
            table["time"] = _iso(events.time[block].numpy())
        if has_orders:
            table["order"] = events.step[block].numpy()
        if len(data.event_types):
            table["type"] = data.event_types.ids(events.kind[block])
        if events.rating is not None:
            table["rating"] = events.rating[block].numpy()
        yield table


def negative_tables(data: Corpus, results: Mapping[str, Result]) -> Iterator[pd.DataFrame]:
    """A row for each user and sampled item."""
    for part, result in results.items():
        size = _BLOCK_ROWS // result.negatives.size(1)
        users = result.cases.histories.user
        for user, item in zip(users.split(size), result.negatives.split(size), strict=True):
            drawn = item >= 0
            yield _pairs(data, user[:, None].expand_as(item)[drawn], item[drawn]).assign(part=part)


def rank_tables(data: Corpus, results: Mapping[str, Result]) -> Iterator[pd.DataFrame]:
    """A row for each target. One that the seen filter removed has no rank."""
    for part, result in results.items():
        cases = result.cases
        yield _pairs(data, cases.histories.user[cases.row], cases.item).assign(
            part=part,
            sampled_rank=_whole(result.ranks.sampled),
            full_rank=_whole(result.ranks.full),
        )


def _pairs(data: Corpus, user: Tensor, item: Tensor) -> pd.DataFrame:
    return pd.DataFrame({"user": data.users.ids(user.cpu()), "item": data.items.ids(item.cpu())})


def _iso(time: np.ndarray) -> np.ndarray:
    """Dates say their own unit, where a count may be read in another."""
    moments = time.astype("datetime64[ns]")
    exact = (time % UNITS["s"]).any()
    return np.datetime_as_string(moments, "ns" if exact else "s", "UTC")


def _whole(rank: Tensor) -> pd.Series:
    return pd.Series(rank.masked_fill(rank.isinf(), torch.nan).cpu().numpy()).astype("Int64")
