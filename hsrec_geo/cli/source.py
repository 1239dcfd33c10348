"""What DATA stands for: a table of events, the first of a split, or a data set."""

from argparse import Namespace
from collections.abc import Iterable
from functools import partial
from typing import Any

from hsrec_geo.cli.inputs import is_name
from hsrec_geo.cli.options import HELD_OUT, LOADING, READING, TABLES, flag
from hsrec_geo.data import Corpus
from hsrec_geo.dataset import Dataset
from hsrec_geo.datasets import is_published
from hsrec_geo.errors import InputError
from hsrec_geo.filenames import table_files, user_path
from hsrec_geo.train.sharded import read_shards


def dataset(arguments: Namespace) -> Dataset:
    """Reads DATA as the flags say."""
    data, options = arguments.data, _given(arguments, TABLES | READING)
    if _is_data_set(data):
        _refuse(arguments, HELD_OUT, "not a table of training events")
        # `load` takes a path for a folder, and text for a name.
        source = data[0] if is_name(data) else user_path(data[0])
        return Dataset.load(source, **options, **_given(arguments, LOADING))
    _refuse(arguments, LOADING, "neither the name nor the folder of a data set")
    if _given(arguments, HELD_OUT):
        return Dataset.from_splits(_events(data), arguments.valid, arguments.test, **options)
    return Dataset.from_files(_events(data), **options)


def shards(arguments: Namespace) -> Corpus:
    """Reads DATA as `--sharded` says."""
    if _is_data_set(arguments.data) or arguments.start is not None:
        raise InputError("--sharded takes the files of a log, and goes with no --from")
    _refuse(arguments, [*HELD_OUT, *LOADING, "min_count", "require_facts"], "read in shards")
    files = [file for part in arguments.data for file in table_files(user_path(part))]
    read = partial(Dataset.from_files, **_given(arguments, TABLES | READING))
    return read_shards(list(dict.fromkeys(files)), read, arguments.guest_ids is None)


def additions(arguments: Namespace) -> dict[str, Any]:
    """DATA and its flags, as the arguments of `Recommender.update`."""
    if is_name(arguments.data):
        raise InputError(f"{arguments.data[0]}: no such file, and --from takes new events")
    _refuse(arguments, HELD_OUT | LOADING, "added whole to the model of --from")
    reading = _given(arguments, READING)
    return {"events": _events(arguments.data), "reading": reading} | _given(arguments, TABLES)


def _is_data_set(data: list[str]) -> bool:
    path = user_path(data[0])
    return is_name(data) or (len(data) == 1 and path.is_dir() and is_published(path))


def _events(data: list[str]) -> str | list[str]:
    return data if data[1:] else data[0]


def _refuse(arguments: Namespace, names: Iterable[str], what: str) -> None:
    if flags := [flag(name) for name in _given(arguments, names)]:
        raise InputError(f"{arguments.data[0]} is {what}: leave out {' and '.join(flags)}")


def _given(arguments: Namespace, names: Iterable[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}
