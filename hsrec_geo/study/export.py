"""A folder from which anyone can check an evaluation, or repeat it with another library."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from hsrec_geo.data.parts import EXPORT
from hsrec_geo.filenames import user_path
from hsrec_geo.io.stamp import Record
from hsrec_geo.recommender import PathLike, Recommender, rank_split
from hsrec_geo.serving.output import write_csv
from hsrec_geo.store.results import IsOurs, check_result, replacing
from hsrec_geo.study.tables import event_tables, negative_tables, parts, rank_tables
from hsrec_geo.transforms import Split

_TABLES = ("train", "valid", "test", "rest", "all", "negatives", "ranks")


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
        manifest.write_bytes(_manifest(folder).encode(model.trained.describe() | about))
    return list(results)


def check_export(folder: PathLike, spare: Iterable[Path] = ()) -> None:
    """Raises `InputError` unless an export can go to `folder`, and leave the inputs `spare`."""
    inputs = list(spare)
    # The manifest comes first: without it, none of the tables can be known.
    for path, is_ours in reversed(_results(folder).items()):
        check_result(path, is_ours, inputs)


def _manifest(folder: PathLike) -> Record:
    return Record(user_path(folder) / EXPORT[0], EXPORT[1])


def _results(folder: PathLike) -> dict[Path, IsOurs]:
    """The tables, and last the manifest."""
    manifest = _manifest(folder)

    def is_listed(path: Path) -> bool:
        # A user's own train.csv may look just like ours, so only a checksum tells them apart.
        return manifest.read().get("sha256", {}).get(path.name) == _checksum(path)

    tables = [manifest.path.with_name(f"{name}.csv") for name in _TABLES]
    return {**dict.fromkeys(tables, is_listed), manifest.path: manifest.is_ours}


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
