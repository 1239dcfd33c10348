"""Gets a data set's original files: from a folder of the user's, or once from their publisher."""

import errno
import os
import sys
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from hsrec_geo import limits
from hsrec_geo.datasets.files import Files, files_in
from hsrec_geo.errors import InputError
from hsrec_geo.filenames import user_path
from hsrec_geo.io.streams import reading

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


def gather(name: str, downloads: Sequence[Download], root: Path | None) -> Files:
    """Returns the files of a named data set, from ``root`` if there is one, else from the cache."""
    files: dict[str, Path] = {}
    for download in downloads:
        if root is None:
            files[download.name.removesuffix(".gz")] = fetch(download, cache() / name)
        else:
            files |= _find(download, root, name)
    return files


def unpack(files: Files, downloads: Sequence[Download], scratch: Path) -> Files:
    """Adds to the files what is needed from the archives among them, copied into ``scratch``."""
    unpacked = dict(files)
    for download in downloads:
        if download.members and download.name in files:
            unpacked |= _unzip(files[download.name], download, scratch)
    return unpacked


def _unzip(path: Path, download: Download, scratch: Path) -> Files:
    with reading(path), zipfile.ZipFile(path) as archive:
        members = {PurePosixPath(m.filename).name: m for m in reversed(archive.infolist())}
        if missing := [name for name in download.members if name not in members]:
            raise InputError(f"{path} holds no {missing[0]}: delete it and fetch it again")
        names = [name for name in download.members + download.optional if name in members]
        stated = sum(members[name].file_size for name in names)
        limits.TEXT_EXPANSION.check_sizes(stated, path.stat().st_size, path)
        try:
            return {name: Path(archive.extract(members[name], scratch)) for name in names}
        except OSError as error:
            raise InputError(
                f"{path} cannot be unpacked into {scratch}: {error}."
                " Make room there, or set TMPDIR to another folder"
            ) from error


def _find(download: Download, root: Path, name: str) -> Files:
    """Looks in ``root`` and its folders. Those named after the data set or its edition lead."""
    if not root.is_dir():
        raise InputError(f"{root}: no such folder. Check root=")
    places = [root / name, (root / name).parent, root, *sorted(root.glob("*/"))]
    readable = (place for place in places if os.access(place, os.R_OK | os.X_OK) and place.is_dir())
    for files in map(files_in, readable):
        if download.members and all(member in files for member in download.members):
            return {m: files[m] for m in download.members + download.optional if m in files}
        for single in (download.name.removesuffix(".gz"), download.stand_in or ""):
            if single in files:
                return {single: files[single]}
    unpacked = f" (or {', '.join(download.members)} from it)" if download.members else ""
    raise InputError(
        f"{name} needs {download.name}{unpacked}. Fetch {download.url} and put it in {root}"
    )
