"""Gets a data set's original files: from a folder of the user's, or once from their publisher."""

import os
import zipfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from hsrec_geo import limits
from hsrec_geo.datasets.downloads import Download, cache, fetch
from hsrec_geo.datasets.files import Files, files_in
from hsrec_geo.errors import InputError
from hsrec_geo.io.streams import reading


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
    published = download.name.removesuffix(".gz")
    places = [root / name, (root / name).parent, root, *sorted(root.glob("*/"))]
    for files in (files_in(place) for place in places if _is_open(place)):
        if download.members and all(member in files for member in download.members):
            return {m: files[m] for m in download.members + download.optional if m in files}
        if published in files:
            return {published: files[published]}
        if download.stand_in and download.stand_in in files:
            return {download.stand_in: files[download.stand_in]}
    unpacked = f" (or {', '.join(download.members)} from it)" if download.members else ""
    raise InputError(
        f"{name} needs {download.name}{unpacked}. Fetch {download.url} and put it in {root}"
    )


def _is_open(folder: Path) -> bool:
    return os.access(folder, os.R_OK | os.X_OK) and folder.is_dir()
