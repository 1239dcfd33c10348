"""Saving and loading a model folder.

A save writes the new parts beside the old ones, switches the manifest in one atomic step, and only
then removes the old parts. Wherever it stops, the manifest names one whole model. The folder itself
is never moved or removed, so a user's files in it are safe and it may be a link or a mount point.
"""

import hashlib
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
from filelock import FileLock
from safetensors import SafetensorError

from hsrec_geo.errors import InputError
from hsrec_geo.filenames import user_path
from hsrec_geo.store.contents import EXPORT, TENSORS, Contents, Revision
from hsrec_geo.store.files import check_folder, nearest_existing, reporting, write_atomically
from hsrec_geo.store.journal import JOURNAL
from hsrec_geo.store.manifest import (
    CHECKPOINT_NAME,
    MANIFEST,
    damaged,
    is_part_file,
    part_file,
    read_manifest,
    write_manifest,
)

ITEM_VECTORS, USER_VECTORS = "item_vectors.parquet", "user_vectors.parquet"

_LOCK = ".hsrec-lock"
_COMPANIONS = CHECKPOINT_NAME, JOURNAL, ITEM_VECTORS, USER_VECTORS


class Conflict(InputError):  # noqa: N818
    """Someone else has saved to a folder since a model was read from it."""


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raises :class:`InputError` unless a model can be saved at ``path``. Changes nothing.

    A model may go into a new or empty folder, replace another model, or join a checkpoint.
    """
    folder = user_path(path)
    with reporting(folder, "save a model"):
        nearest = nearest_existing(folder)
        if not nearest.is_dir():
            raise InputError(f"{nearest} is not a folder, so no model can be saved in it")
        if nearest == folder:
            _check_occupants(folder)
        check_folder(folder)


def write_folder(
    path: str | os.PathLike[str], contents: Contents, over: Revision | None = None
) -> Revision:
    """Saves a model atomically, in place of any model at ``path``, and touches no other file.

    Raises:
        Conflict: If the folder holds a model, but no longer the revision ``over``.
    """
    folder = user_path(path)
    check_writable(folder)
    with reporting(folder, "save a model"):
        folder.mkdir(parents=True, exist_ok=True)
        # Without the lock, one save would sweep away the parts that another has just written.
        with FileLock(folder / _LOCK):
            if over and revision_of(folder) not in (over, {}):
                raise Conflict(
                    f"{folder} has changed since this model was read from it, and saving would"
                    " undo that. Load it again and repeat your change, or save to another folder"
                )
            try:
                checksums = {}
                for part, data in contents.to_parts():
                    checksums[part] = hashlib.sha256(data).hexdigest()
                    write_atomically(folder / part_file(part, checksums[part]), data)
                write_manifest(folder, checksums)
            finally:
                _sweep(folder)
    return checksums


def read_folder(path: str | os.PathLike[str], export: bool = False) -> Contents:
    """Loads a model. Raises :class:`InputError` if it is missing, foreign, newer or damaged.

    With `export`, it reads the parts of an export in place of the tensors.
    """
    folder = user_path(path)
    with reporting(folder, "load a model"):
        if not (folder / MANIFEST).is_file():
            raise InputError(f"{folder} is not an hsrec-geo model: {_why_no_model(folder)}")
        version, revision, parts = _read_parts(folder, TENSORS if export else EXPORT)
    if export and not _exports(revision):
        raise InputError(f"{folder} is a model but no export: write one with hsrec export")
    try:
        return replace(Contents.from_parts(parts), version=version, revision=revision)
    except (ValueError, OSError, SafetensorError, pa.ArrowException) as error:
        raise damaged(folder, str(error)) from error


def revision_of(folder: Path) -> Revision:
    """That of the model which a folder now holds. It is empty if there is none."""
    return read_manifest(folder)[1] if (folder / MANIFEST).exists() else {}


def is_export(folder: Path) -> bool:
    """Whether a folder holds a model that can be served without torch."""
    return _exports(revision_of(folder))


def _exports(revision: Revision) -> bool:
    return any(part.startswith(EXPORT) for part in revision)


def _check_occupants(folder: Path) -> None:
    from hsrec_geo.store.checkpoint import check_replaceable  # Only saving needs torch.

    check_replaceable(folder / CHECKPOINT_NAME)
    names = sorted(entry.name for entry in folder.iterdir())
    if MANIFEST in names:
        read_manifest(folder)
        return
    for name in names:
        if not (name.startswith(".") or name in _COMPANIONS or is_part_file(name)):
            raise InputError(
                f"{folder} is not an hsrec-geo model and holds other files, such as {name}. "
                "Save to a new or empty folder"
            )


def _sweep(folder: Path) -> None:
    """Removes the parts of replaced models and of saves that did not finish."""
    current = {part_file(part, checksum) for part, checksum in revision_of(folder).items()}
    for entry in folder.iterdir():
        if is_part_file(entry.name) and entry.name not in current:
            with suppress(PermissionError):  # Windows keeps an open file until the next save.
                entry.unlink()


def _why_no_model(folder: Path) -> str:
    if not folder.is_dir():
        return "it is a file" if folder.exists() else "there is no such folder"
    if (folder / CHECKPOINT_NAME).exists():
        return "its training has not finished. Continue it with resume=True"
    return f"it has no {MANIFEST}. Name the folder that the model was saved to"


def _read_parts(folder: Path, skipped: str) -> tuple[int, Revision, dict[str, bytes]]:
    while True:
        version, checksums = read_manifest(folder)
        try:
            names = [part for part in checksums if not part.startswith(skipped)]
            parts = {part: _read_part(folder, part, checksums[part]) for part in names}
            return version, checksums, parts
        except FileNotFoundError as error:
            # Readers take no lock, as the folder may be read-only, so a save can overtake them.
            if revision_of(folder) == checksums:
                raise damaged(folder, f"{Path(error.filename).name} is missing") from error


def _read_part(folder: Path, part: str, checksum: str) -> bytes:
    name = part_file(part, checksum)
    data = (folder / name).read_bytes()
    if hashlib.sha256(data).hexdigest() != checksum:
        raise damaged(folder, f"{name} does not match its checksum")
    return data
