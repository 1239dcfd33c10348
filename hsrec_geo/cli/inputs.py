"""The files that a command line names, checked before the seconds that importing torch takes."""

from argparse import Namespace
from pathlib import Path

from hsrec_geo.cli.options import HELD_OUT, TABLES
from hsrec_geo.errors import InputError
from hsrec_geo.filenames import user_path

_FILES = (*TABLES, *HELD_OUT, "history", "allow", "deny", "candidates")
_MODELS = ("folder", "start")


def is_data_set(data: str) -> bool:
    """What exists wins over a name. No name has a suffix, so any other word is taken for one."""
    path = user_path(data)
    return path.is_dir() if path.exists() else not path.suffix


def files(arguments: Namespace) -> list[Path]:
    """The tables that the command reads."""
    data = getattr(arguments, "data", None)
    events = [] if data is None or is_data_set(data) else [user_path(data)]
    return events + _paths(arguments, _FILES)


def check_present(arguments: Namespace) -> None:
    """Raises `InputError` for the first table or model that is missing."""
    for folder in _paths(arguments, _MODELS):
        if not folder.exists():
            raise InputError(f"{folder}: no such folder")
    for file in files(arguments):
        if not file.exists():
            raise InputError(f"{file}: no such file")


def _paths(arguments: Namespace, names: tuple[str, ...]) -> list[Path]:
    return [path for name in names if (path := getattr(arguments, name, None)) is not None]
