"""Gets a data set's original files: from a folder of the user's, or once from their publisher."""

import hashlib
import logging
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hsrec_geo.datasets.files import Files, files_in, reading, unzip
from hsrec_geo.errors import InputError

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Download:
    """A file as it is published.

    Attributes:
        url: Its address.
        sha256: Its checksum, where one is known.
        members: The files that are needed from it, if it is a ZIP archive.
        stand_in: Another published file that will do, where the user has that one.
    """

    url: str
    sha256: str | None = None
    members: tuple[str, ...] = ()
    stand_in: str | None = None

    @property
    def name(self) -> str:
        """What the file is called."""
        return self.url.rpartition("/")[2]

    def open(self, path: Path, scratch: Path) -> Files:
        """Returns what is needed from a copy of it. An archive is unpacked into ``scratch``."""
        members = {name: unzip(path, name, scratch) for name in self.members}
        return members or {self.name.removesuffix(".gz"): path}


def gather(name: str, downloads: Sequence[Download], root: Path | None, scratch: Path) -> Files:
    """Returns the files of a named data set, from ``root`` if there is one, else from the cache."""
    files: dict[str, Path] = {}
    for download in downloads:
        if root is None:
            files |= download.open(fetch(download, cache() / name), scratch)
        else:
            files |= _find(download, root, name, scratch)
    return files


def cache() -> Path:
    """Returns the folder for downloads: ``$HSREC_CACHE``, or else the system's usual place."""
    import pooch  # type: ignore[import-untyped]

    return Path(os.environ.get("HSREC_CACHE") or pooch.os_cache("hsrec-geo")).expanduser()


def fetch(download: Download, folder: Path) -> Path:
    """Downloads a file unless the folder has it, and checks it either way.

    Where no checksum is known, that of the first copy is kept beside it and stands in.
    """
    path, record = folder / download.name, folder / f"{download.name}.sha256"
    if not path.exists():
        _download(download, path)
    with reading(path), path.open("rb") as file:
        found = hashlib.file_digest(file, "sha256").hexdigest()
    with reading(record):
        expected = download.sha256 or (record.read_text().strip() if record.exists() else None)
        if expected is None:
            logger.warning("No checksum is known for %s. Its SHA-256 is %s", download.url, found)
            record.write_text(f"{found}\n")
    if expected not in (None, found):
        remedy = "" if download.sha256 else f", or delete {record.name} to accept it as it is"
        raise InputError(
            f"{path} has the SHA-256 {found}, not {expected}."
            f" Delete it to fetch it again from {download.url}{remedy}"
        )
    return path


def _download(download: Download, path: Path) -> None:
    import pooch

    registry = {path.name: download.sha256}
    source = pooch.create(path.parent, "", registry=registry, urls={path.name: download.url})
    try:
        source.fetch(path.name, progressbar=sys.stderr.isatty())
    except (OSError, ValueError) as error:  # The latter is for a wrong checksum.
        raise InputError(
            f"{download.url} could not be downloaded. Fetch it another way and save it as {path},"
            f" or give --root, a folder of the original files. The cause: {error}"
        ) from error


def _find(download: Download, root: Path, name: str, scratch: Path) -> Files:
    """Looks in ``root`` and its folders. Those named after the data set or its edition lead."""
    if not root.is_dir():
        raise InputError(f"--root {root}: no such folder")
    published = download.name.removesuffix(".gz")
    places = [root / name, (root / name).parent, root, *sorted(root.glob("*/"))]
    for files in (files_in(place) for place in places if _is_open(place)):
        if download.members and all(member in files for member in download.members):
            return {member: files[member] for member in download.members}
        if published in files:
            return download.open(files[published], scratch)
        if download.stand_in and download.stand_in in files:
            return {download.stand_in: files[download.stand_in]}
    unpacked = f" (or {', '.join(download.members)} from it)" if download.members else ""
    raise InputError(
        f"{name} needs {download.name}{unpacked}. Fetch {download.url} and put it in {root}"
    )


def _is_open(folder: Path) -> bool:
    return os.access(folder, os.R_OK | os.X_OK) and folder.is_dir()
