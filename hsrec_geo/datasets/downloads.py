"""Fetches a published file into the cache, once, and makes sure that it is whole."""

import errno
import hashlib
import logging
import os
import sys
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hsrec_geo.datasets.files import Files, unzip
from hsrec_geo.errors import InputError
from hsrec_geo.filenames import user_path
from hsrec_geo.io.streams import chunks, reading

_ARCHIVES = ".gz", ".zip"
_NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EROFS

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


def cache() -> Path:
    """Returns the folder for downloads: ``$HSREC_CACHE``, or else the system's usual place."""
    import pooch  # type: ignore[import-untyped]

    return user_path(os.environ.get("HSREC_CACHE") or pooch.os_cache("hsrec-geo"))


def fetch(download: Download, folder: Path) -> Path:
    """Downloads a file unless the folder has it, and checks it either way.

    Where no checksum is known, that of the first copy is kept beside it and stands in.
    """
    path, record = folder / download.name, folder / f"{download.name}.sha256"
    with reading(record):
        recorded = record.read_text().strip() if record.exists() else None
    expected, fresh = download.sha256 or recorded or None, not path.exists()
    if fresh:
        _download(download.url, expected, path)
    with reading(path), path.open("rb") as file:
        found = hashlib.file_digest(file, "sha256").hexdigest()
    if expected is None:
        try:
            _check_whole(path)
        except InputError:
            if fresh:
                path.unlink()
            raise
        logger.warning("No checksum is known for %s. Its SHA-256 is %s", download.url, found)
        with suppress(OSError):  # A cache that cannot be written still serves, with that warning.
            record.write_text(f"{found}\n")
    elif found != expected:
        remedy = "" if download.sha256 else f", or delete {record.name} to accept it as it is"
        raise InputError(
            f"{path} has the SHA-256 {found}, not {expected}."
            f" Delete it to fetch it again from {download.url}{remedy}"
        )
    return path


def _check_whole(path: Path) -> None:
    """Raises an error if an archive lacks its end."""
    if path.suffix == ".zip":
        with reading(path):
            zipfile.ZipFile(path).close()
    elif path.suffix == ".gz" and not sum(map(len, chunks(path))):
        raise InputError(f"{path} is empty: fetch it again")


def _download(url: str, sha256: str | None, path: Path) -> None:
    import pooch

    def check_length(response: Any, **_: Any) -> None:
        """Without a checksum or an archive's end, only the protocol can show a file to be whole."""
        framed = "Content-Length" in response.headers or "Transfer-Encoding" in response.headers
        if response.status_code == 200 and not (framed or sha256 or path.suffix in _ARCHIVES):
            response.close()
            raise ValueError("the server states no length, so a part could pass for the whole")

    source = pooch.create(path.parent, "", registry={path.name: sha256}, urls={path.name: url})
    downloader = pooch.HTTPDownloader(sys.stderr.isatty(), hooks={"response": check_length})
    try:
        source.fetch(path.name, downloader=downloader)
    except (OSError, ValueError) as error:  # The latter is for a wrong checksum.
        if isinstance(error, PermissionError) or getattr(error, "errno", None) in _NO_ROOM:
            raise InputError(
                f"{path} cannot be written: {error.__cause__ or error}. Set HSREC_CACHE to a folder"
                " that is writable and has room, or give --root, a folder of the original files"
            ) from error
        raise InputError(
            f"{url} could not be downloaded. Try again, or fetch it another way and save it as"
            f" {path}, or give --root, a folder of the original files. The cause: {error}"
        ) from error
