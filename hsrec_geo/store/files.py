"""Writing a file whole or not at all, and reporting what the file system refuses."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hsrec_geo.errors import InputError


def write_atomically(path: Path, data: bytes) -> None:
    """Replaces ``path`` in one step, so that even a power cut leaves the old or the new bytes."""
    # With a fixed name, the next attempt clears what a killed process left.
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    if os.name == "posix":
        _sync_folder(path.parent)


@contextmanager
def reporting(path: Path, action: str) -> Iterator[None]:
    """Turns a full disk, a missing permission and the like into an :class:`InputError`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot {action}: {error.strerror or error}") from error


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
