"""Writing files whole or not at all, one run at a time, and reporting what the system refuses."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from hsrec_geo.errors import InputError


@contextmanager
def atomically(*paths: Path) -> Iterator[list[Path]]:
    """Yields a file to write for each path, and moves them there once all are on the disk.

    Even a power cut leaves each path with its old or its new bytes. The caller keeps other writers
    away, as `claimed` does.
    """
    # With fixed names, the next attempt clears what a killed process left.
    partials = [path.with_name(f".{path.name}.partial") for path in paths]
    try:
        yield partials
        for partial in partials:
            _sync(partial, os.O_RDWR)
        for partial, path in zip(partials, paths, strict=True):
            partial.replace(path)
    finally:
        for partial in partials:
            partial.unlink(missing_ok=True)
    if os.name == "posix":
        for folder in {path.parent for path in paths}:
            _sync(folder, os.O_RDONLY)


def write_atomically(path: Path, data: bytes) -> None:
    """Replaces one file, as `atomically` does."""
    with atomically(path) as (partial,):
        partial.write_bytes(data)


@contextmanager
def claimed(path: Path) -> Iterator[None]:
    """Keeps every other run from claiming ``path`` until the block ends, or this process does.

    Missing folders are created.
    """
    file = path.with_name(f".{path.name}.lock")
    lock = FileLock(file, timeout=0)
    with reporting(path, "write"):
        check_folder(path.parent)
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(
                f"another run is writing {path}: wait for it to end, or write elsewhere"
            ) from None
    try:
        yield
    finally:
        with suppress(OSError):
            file.unlink()
        lock.release()


def check_folder(folder: Path) -> None:
    """Raises `OSError` unless files can be made in ``folder``, once it exists. Changes nothing."""
    tempfile.TemporaryFile(dir=nearest_existing(folder), prefix=".").close()


def nearest_existing(path: Path) -> Path:
    """The path itself, or else the closest of its parents that exists."""
    return next(place for place in (path, *path.parents) if os.path.lexists(place))


@contextmanager
def reporting(path: Path, action: str) -> Iterator[None]:
    """Turns a full disk, a missing permission and the like into an :class:`InputError`."""
    try:
        yield
    except BrokenPipeError:
        raise  # It is never that of a file, but of something printed meanwhile.
    except OSError as error:
        raise InputError(f"{path}: cannot {action}: {error.strerror or error}") from error


def _sync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
