"""What DATA stands for: a file of events, the first file of a split, a folder or a name."""

from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from hsrec_geo.cli.inputs import is_data_set
from hsrec_geo.cli.options import HELD_OUT, LOADING, READING, TABLES, flag
from hsrec_geo.dataset import Dataset
from hsrec_geo.errors import InputError
from hsrec_geo.filenames import user_path


def dataset(arguments: Namespace) -> Dataset:
    """Reads DATA as the flags say."""
    data, options = arguments.data, _given(arguments, TABLES | READING)
    if is_data_set(data):
        _refuse(arguments, HELD_OUT, "not a file of training events")
        # `load` takes a path for a folder, and text for a name.
        source = user_path(data) if user_path(data).is_dir() else data
        return Dataset.load(source, **options, **_given(arguments, LOADING))
    _refuse(arguments, LOADING, "neither the name nor the folder of a data set")
    if _given(arguments, HELD_OUT):
        return Dataset.from_splits(data, arguments.valid, arguments.test, **options)
    return Dataset.from_files(data, **options)


def additions(arguments: Namespace) -> dict[str, Any]:
    """DATA and its flags, as the arguments of `Recommender.update`."""
    if is_data_set(arguments.data):
        raise InputError(f"{arguments.data} is not a file, but --from takes a file of new events")
    _refuse(arguments, HELD_OUT | LOADING, "added whole to the model of --from")
    reading = _given(arguments, READING)
    return {"events": arguments.data, "reading": reading} | _given(arguments, TABLES)


def _refuse(arguments: Namespace, names: Iterable[str], what: str) -> None:
    if flags := [flag(name) for name in _given(arguments, names)]:
        raise InputError(f"{arguments.data} is {what}: leave out {' and '.join(flags)}")


def _given(arguments: Namespace, names: Iterable[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}
