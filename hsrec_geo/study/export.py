"""A folder from which anyone can check an evaluation, or repeat it with another library."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from hsrec_geo.data import Corpus
from hsrec_geo.data.parts import EXPORT, EXPORT_FORMAT
from hsrec_geo.evaluation import Result
from hsrec_geo.filenames import user_path
from hsrec_geo.io.records import read_stamped
from hsrec_geo.io.times import UNITS
from hsrec_geo.recommender import PathLike, Recommender, rank_split
from hsrec_geo.serving.output import write_csv
from hsrec_geo.store.files import IsOurs, check_result, replacing
from hsrec_geo.transforms import Split, unseen

_TABLES = ("train", "valid", "test", "rest", "all", "negatives", "ranks")
_BLOCK_ROWS = 2**18


def export_evaluation(model: Recommender, split: Split, folder: PathLike) -> list[Path]:
    """Writes the split's events, the sampled negatives and the model's rank of every target.

    Args:
        model: One that was fitted on `split`.
        split: What it is evaluated on.
        folder: Where to write. It is created if it is missing.

    Returns:
        The paths of ``train.csv``, ``valid.csv``, ``test.csv``, ``rest.csv``, ``all.csv``,
        ``negatives.csv``, ``ranks.csv`` and ``export.json``, which says how they were made.

    Raises:
        InputError: If the model cannot be evaluated on the split, or if one of those files exists
            and is not as an earlier export left it.
    """
    check_export(folder)
    data, ranked, marks = split.data, rank_split(model.trained, split), parts(split)
    tables = {name: event_tables(data, marked.nonzero()[:, 0]) for name, marked in marks.items()}
    # Where there are no times, the order of the rows is the clock that all users share.
    tables["all"] = event_tables(data, data.interactions.time.argsort(stable=True))
    tables |= {"negatives": negative_tables(data, ranked), "ranks": rank_tables(data, ranked)}

    results = _results(folder)
    with replacing(results) as (*partials, manifest):
        files = dict(zip(_TABLES, partials, strict=True))
        write_csv({file: tables[name] for name, file in files.items()})
        checksums = {f"{name}.csv": _checksum(file) for name, file in files.items()}
        about = {
            "split": split.name,
            "target": data.schema.target,
            "sha256": checksums,
            "rest": int(marks["rest"].sum()),
        }
        record = {"format": EXPORT_FORMAT} | model.trained.describe() | about
        manifest.write_bytes(json.dumps(record, indent=1).encode() + b"\n")
    return list(results)


def check_export(folder: PathLike, spare: Iterable[Path] = ()) -> None:
    """Raises `InputError` unless an export can go to `folder`, and leave the inputs `spare`."""
    inputs = list(spare)
    # The manifest comes first: without it, none of the tables can be known.
    for path, is_ours in reversed(_results(folder).items()):
        check_result(path, is_ours, inputs)


def _results(folder: PathLike) -> dict[Path, IsOurs]:
    """The tables, and last the manifest."""
    manifest = user_path(folder) / EXPORT
    earlier = read_stamped(manifest, EXPORT_FORMAT)

    def is_listed(path: Path) -> bool:
        # A user's own train.csv may look just like ours, so only a checksum tells them apart.
        return earlier.get("sha256", {}).get(path.name) == _checksum(path)

    tables = [manifest.with_name(f"{name}.csv") for name in _TABLES]
    return {**dict.fromkeys(tables, is_listed), manifest: lambda _: bool(earlier)}


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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
