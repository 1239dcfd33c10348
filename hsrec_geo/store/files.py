"""Writes files whole or not at all, one run at a time, over nothing but an earlier result."""

import errno
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from hsrec_geo.errors import InputError

_NO_SYNC = errno.EINVAL, errno.ENOTSUP, errno.ENOSYS
_PAUSES = (0.01, 0.1, 0.5, 2.0)
IsOurs = Callable[[Path], bool]
"""Whether a file that is already there is an earlier result of the same kind."""


@contextmanager
def atomically(*paths: Path) -> Iterator[list[Path]]:
    """Yields a file to write for each path, and moves them there once all are on the disk.

    Even a power cut leaves a single path with its old or its new bytes. The caller keeps other
    writers away, as `claimed` does.
    """
    # With fixed names, the next attempt clears what a killed process left.
    partials = list(map(_partial_of, paths))
    try:
        yield partials
        for partial in partials:
            _sync(partial)
        if len(paths) == 1:
            _replace(partials[0], paths[0])
        else:
            _replace_together(paths)
    finally:
        for partial in partials:
            partial.unlink(missing_ok=True)
    for folder in {path.parent for path in paths}:
        _sync(folder)


def _partial_of(path: Path) -> Path:
    """Where a file or a folder is written before it takes its place."""
    return path.with_name(f".{path.name}.partial")


def write_atomically(path: Path, data: bytes) -> None:
    """Replaces one file, as `atomically` does."""
    with atomically(path) as (partial,):
        partial.write_bytes(data)


@contextmanager
def claimed(path: Path) -> Iterator[None]:
    """Keeps every other run from claiming ``path`` until the block ends, or this process does.

    Missing folders are created.
    """
    file = _lock_of(path)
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


def _sync(path: Path) -> None:
    """Waits until a file or a folder's list is on the disk, where the system can tell."""
    if path.is_dir() and os.name != "posix":
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in _NO_SYNC:  # as network shares answer
            raise
    finally:
        os.close(descriptor)


def _lock_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.lock")


def _replace_together(paths: Sequence[Path]) -> None:
    """Wherever this stops, it leaves the old files, the new ones or none.

    Their folder is out of sight meanwhile. If it holds other files or cannot be moved, a kill may
    leave only some of the old files or of the new, and then always the last one, which may list
    the others.
    """
    folder = paths[0].parent
    aside, places = _partial_of(folder), list(paths)
    own = {file for path in paths for file in (path, _partial_of(path), _lock_of(path))}
    if {file.parent for file in own} == {folder} and own >= set(folder.iterdir()):
        shutil.rmtree(aside, ignore_errors=True)
        with suppress(OSError):
            folder.rename(aside)
            places = [aside / path.name for path in paths]
    try:
        for place in places:
            place.unlink(missing_ok=True)
        for place in reversed(places):
            _replace(_partial_of(place), place)
    except BaseException:
        for place in places:
            place.unlink(missing_ok=True)
        raise
    finally:
        if places[0].parent == aside:
            aside.rename(folder)


def _replace(partial: Path, path: Path) -> None:
    """Windows replaces no file that a reader has open, so the reader gets time to finish."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            partial.replace(path)
            return
        time.sleep(pause)
    partial.replace(path)


@contextmanager
def replacing(results: Mapping[Path, IsOurs]) -> Iterator[list[Path]]:
    """Yields a file to write for each result. Once all are written, they take their places.

    Missing folders are created, and links are followed.
    """
    for path, is_ours in results.items():
        check_result(path, is_ours)
    finals = [path.resolve() for path in results]
    with reporting(Path(os.path.commonpath(list(results))), "write"), ExitStack() as claims:
        for final in finals:
            claims.enter_context(claimed(final))
        with atomically(*finals) as partials:
            yield partials


def check_result(path: Path, is_ours: IsOurs, spare: Iterable[Path] = ()) -> None:
    """Raises the `InputError` that `replacing` would, before any work is at stake.

    Args:
        path: The result.
        is_ours: Whether a file that is already there may be replaced.
        spare: Inputs, which must survive even if they are earlier results.
    """
    with reporting(path, "write"):
        if path.exists():
            if any(map(path.samefile, spare)):
                raise InputError(f"{path} is also an input: choose another name")
            if not (path.is_file() and (not path.stat().st_size or is_ours(path))):
                raise InputError(
                    f"{path} exists and is not an earlier result of this kind, so it is left alone:"
                    " choose another name, or remove it"
                )
        check_folder(path.resolve().parent)
