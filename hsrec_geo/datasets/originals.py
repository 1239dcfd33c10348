"""Gets a data set's original files: from a folder of the user's, or once from their publisher."""

import os
from collections.abc import Sequence
from pathlib import Path

from hsrec_geo.datasets.downloads import Download, cache, fetch
from hsrec_geo.datasets.files import Files, files_in
from hsrec_geo.errors import InputError


def gather(name: str, downloads: Sequence[Download], root: Path | None, scratch: Path) -> Files:
    """Returns the files of a named data set, from ``root`` if there is one, else from the cache."""
    files: dict[str, Path] = {}
    for download in downloads:
        if root is None:
            files |= download.open(fetch(download, cache() / name), scratch)
        else:
            files |= _find(download, root, name, scratch)
    return files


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
