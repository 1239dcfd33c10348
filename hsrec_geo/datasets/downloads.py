"""Fetches a published file into the cache, once."""

import errno
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hsrec_geo.errors import InputError
from hsrec_geo.filenames import user_path

_NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EROFS


@dataclass(frozen=True)
class Download:
    """A file as it is published.

    Attributes:
        url: Its address.
        sha256: Its checksum, where one is known.
        members: The files that are needed from it, if it is a ZIP archive.
        optional: Further files of the archive, which are read if they are there.
        stand_in: Another published file that will do, where the user has that one.
    """

    url: str
    sha256: str | None = None
    members: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    stand_in: str | None = None

    @property
    def name(self) -> str:
        """What the file is called."""
        return self.url.rpartition("/")[2]


def cache() -> Path:
    """Returns the folder for downloads: ``$HSREC_CACHE``, or else the system's usual place."""
    import pooch

    return user_path(os.environ.get("HSREC_CACHE") or pooch.os_cache("hsrec-geo"))


def fetch(download: Download, folder: Path) -> Path:
    """Downloads a file, unless the folder has a copy that fits its checksum."""
    import pooch

    path = folder / download.name
    hooks = {} if download.sha256 else {"response": _require_length}
    downloader = pooch.HTTPDownloader(sys.stderr.isatty(), hooks=hooks)
    try:
        pooch.retrieve(download.url, download.sha256, path.name, folder, downloader=downloader)
    except (OSError, ValueError) as error:  # The latter is for a wrong checksum.
        if isinstance(error, PermissionError) or getattr(error, "errno", None) in _NO_ROOM:
            raise InputError(
                f"{path} cannot be written: {error.__cause__ or error}. Set HSREC_CACHE to a folder"
                " that is writable and has room, or give root=, a folder of the original files"
            ) from error
        raise InputError(
            f"{download.url} could not be downloaded. Try again, or fetch it another way and save"
            f" it as {path}, or give root=, a folder of the original files. The cause: {error}"
        ) from error
    return path


def _require_length(response: Any, **_: Any) -> None:
    """Without a checksum, only the protocol can show a download to be whole."""
    framed = "Content-Length" in response.headers or "Transfer-Encoding" in response.headers
    if response.status_code == 200 and not framed:
        response.close()
        raise ValueError("the server states no length, so a part could pass for the whole")
