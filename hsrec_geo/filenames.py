"""Names of files and folders, as users write them."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePath
from typing import TypeVar

from hsrec_geo.errors import InputError

P = TypeVar("P", bound=PurePath)

STANDARD_INPUT = Path("-")

# What Spark, Hadoop, Excel, the system and a kind publisher leave beside the parts of a table.
_NO_PART = re.compile(
    r"([._]|~\$).*|.*\.(crc|md5|sha\d*|md)|(readme|licen[cs]e)(\.\w+)?|manifest(\.json)?"
    r"|thumbs\.db|desktop\.ini",
    re.IGNORECASE,
)
_TRANSACTION_LOGS = "_delta_log", ".hoodie"


def user_path(name: str | os.PathLike[str]) -> Path:
    """The path, with a leading ``~`` as the home folder."""
    return Path(os.path.expanduser(name))  # noqa: PTH111, as pathlib refuses a name such as ~old


def is_pattern(path: Path) -> bool:
    """Whether a name has wildcards. A file that is really called so wins."""
    return bool(re.search(r"[*?[]", str(path))) and not os.path.lexists(path)


def table_files(path: Path) -> list[Path]:
    """The files that a name stands for: itself, those in its folder, or those that it matches."""
    if is_pattern(path):
        fixed = next(parent for parent in path.parents if not is_pattern(parent))
        pattern = str(path.relative_to(fixed))
        # pathlib's ** would leave out the files, up to Python 3.12.
        parts = in_order(map(Path, glob.glob(pattern, root_dir=fixed, recursive=True)))  # noqa: PTH207
        files = [file for part in parts for file in _within(fixed / part)]
        if not files:
            raise InputError(f"{path}: no such file")
        return list(dict.fromkeys(files))
    if path != STANDARD_INPUT and not path.exists():
        raise InputError(f"{path}: no such file")
    if not (files := _within(path)):
        raise InputError(f"{path} is a folder without a table in it")
    return files


def in_order(names: Iterable[P]) -> list[P]:
    """The relative names that may be parts of a table, with ``day-2`` before ``day-10``."""

    def natural(name: P) -> list[str | int]:
        pieces = re.split(r"(\d+)", name.as_posix())
        return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)]

    parts = (name for name in names if not any(map(_NO_PART.fullmatch, name.parts)))
    return sorted(parts, key=natural)


def _within(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if any((path / log).is_dir() for log in _TRANSACTION_LOGS):
        raise InputError(
            f"{path} is a Delta or Hudi table, whose files also hold old rows:"
            " export it as Parquet, or open it with its own library and pass the table"
        )
    names = in_order(entry.relative_to(path) for entry in path.iterdir())
    return [file for name in names for file in _within(path / name)]
