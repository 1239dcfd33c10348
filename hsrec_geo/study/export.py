"""A folder from which anyone can check an evaluation, or repeat it with another library."""

import hashlib
import logging
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path

from hsrec_geo.recommender import PathLike, Recommender
from hsrec_geo.serving.assessment import describe, examinations
from hsrec_geo.serving.output import check_no_input, check_replaceable, replacing, write_csv
from hsrec_geo.study.record import Record
from hsrec_geo.study.tables import event_tables, negative_tables, parts, rank_tables
from hsrec_geo.transforms import Split

logger = logging.getLogger(__name__)

_TABLES = ("train", "valid", "test", "rest", "negatives", "ranks")


def export_evaluation(model: Recommender, split: Split, folder: PathLike) -> list[Path]:
    """Writes the split's events, the sampled negatives and the model's rank of every target.

    Returns:
        The paths of ``train.csv``, ``valid.csv``, ``test.csv``, ``rest.csv``, ``negatives.csv``,
        ``ranks.csv`` and ``export.json``, which says how they were made.

    Raises:
        InputError: If the model cannot be evaluated on the split, or if one of those files exists
            and is not as an earlier export left it.
    """
    check_export(folder)
    data, results, marks = split.data, examinations(model.trained, split), parts(split)
    if marks["rest"].any():
        logger.warning(
            "The %s split neither learns nor predicts some events (%s), which go to rest.csv."
            " Read back without them, test histories are shorter and figures differ",
            split.name,
            f"{int(marks['rest'].sum()):,}",
        )
    tables = {name: event_tables(data, marked) for name, marked in marks.items()}
    tables |= {"negatives": negative_tables(data, results), "ranks": rank_tables(data, results)}
    manifest, paths = _manifest(folder), _paths(folder)
    with ExitStack() as stack:
        partial = {
            name: stack.enter_context(replacing(path, _listed_in(manifest)))
            for name, path in paths.items()
        }
        write_csv({partial[name]: tables[name] for name in paths})
    checksums = {path.name: _checksum(path) for path in paths.values()}
    about = {"split": split.name, "target": data.schema.target, "sha256": checksums}
    manifest.write(describe(model.trained) | about)
    return [*paths.values(), manifest.path]


def check_export(folder: PathLike, spare: Iterable[Path] = ()) -> None:
    """Raises `InputError` unless an export can go to `folder`, and leave the inputs `spare`."""
    manifest, inputs = _manifest(folder), list(spare)
    manifest.check()
    for path in _paths(folder).values():
        check_no_input(path, inputs)
        check_replaceable(path, _listed_in(manifest))


def _paths(folder: PathLike) -> dict[str, Path]:
    return {name: Path(folder) / f"{name}.csv" for name in _TABLES}


def _manifest(folder: PathLike) -> Record:
    return Record(Path(folder) / "export.json", "hsrec-geo export 1")


def _listed_in(manifest: Record) -> Callable[[Path], bool]:
    """A user's own ``train.csv`` may look just like ours, so only a checksum tells them apart."""
    return lambda path: manifest.read().get("sha256", {}).get(path.name) == _checksum(path)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
