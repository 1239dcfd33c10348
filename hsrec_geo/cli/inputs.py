"""The files that a command line names, checked before the seconds that importing torch takes."""

import os
from argparse import Namespace
from pathlib import Path

from hsrec_geo.cli.options import HELD_OUT, TABLES
from hsrec_geo.errors import InputError
from hsrec_geo.filenames import STANDARD_INPUT, is_pattern, table_files, user_path

_FILES = (*TABLES, *HELD_OUT, "history", "cart", "allow", "deny", "candidates")
_MODELS = ("folder", "start")


def is_name(data: list[str]) -> bool:
    """What exists wins over a data set's name. No name has a suffix, so any other word is one."""
    path = user_path(data[0])
    is_path = path.exists() or path.suffix or path == STANDARD_INPUT or is_pattern(path)
    return len(data) == 1 and not is_path


def files(arguments: Namespace) -> list[Path]:
    """The files that the command reads as tables."""
    tables = (file for table in _tables(arguments) for file in table_files(table))
    return [file for file in tables if file.is_file()]


def check_present(arguments: Namespace) -> None:
    """Raises `InputError` for the first table or model that is missing."""
    if "TORCHELASTIC_RUN_ID" in os.environ and os.environ["RANK"] != "0":
        return  # Only the first of `torchrun`'s processes reads them.
    for folder in _paths(arguments, _MODELS):
        if not folder.exists():
            raise InputError(f"{folder}: no such folder")
    tables = _tables(arguments)
    if tables.count(STANDARD_INPUT) > 1:
        raise InputError("standard input can be read only once: give - for one table")
    for table in tables:
        if not table.is_dir():
            table_files(table)


def _tables(arguments: Namespace) -> list[Path]:
    data = getattr(arguments, "data", None)
    events = [] if data is None or is_name(data) else list(map(user_path, data))
    return events + _paths(arguments, _FILES)


def _paths(arguments: Namespace, names: tuple[str, ...]) -> list[Path]:
    given = (getattr(arguments, name, None) or [] for name in names)
    return [path for value in given for path in (value if isinstance(value, list) else [value])]
