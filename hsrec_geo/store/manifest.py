"""``model.json``, which marks a folder as a model and lists its parts with their checksums."""

import json
import re
from pathlib import Path
from typing import Any

from hsrec_geo.errors import InputError
from hsrec_geo.store.contents import META, TENSORS, VERSION
from hsrec_geo.store.files import write_atomically

MANIFEST = "model.json"
CHECKPOINT_NAME = "checkpoint.safetensors"
FORMAT = "hsrec-geo model"

_PART = re.compile(r"\w[\w.-]*\.(json|safetensors|parquet|onnx)", re.ASCII)
_PART_FILE = re.compile(r"[\w.-]+\.hsrec-[0-9a-f]{12}\.(json|safetensors|parquet|onnx)(\.partial)?")
_SHA256 = re.compile(r"[0-9a-f]{64}")


def part_file(part: str, checksum: str) -> str:
    """The file of a part, such as ``items.hsrec-3fa9c1d207be.parquet``.

    The checksum in the name lets a new model be written beside the old one.
    """
    if not _PART.fullmatch(part):
        raise ValueError(f"{part!r} cannot name a file: use ASCII letters, digits, _, - and .")
    stem, _, suffix = part.rpartition(".")
    return f"{stem}.hsrec-{checksum[:12]}.{suffix}"


def is_part_file(name: str) -> bool:
    """Whether a file is a part of some model, finished or not."""
    return _PART_FILE.fullmatch(name) is not None


def write_manifest(folder: Path, checksums: dict[str, str]) -> None:
    """Makes the parts with these checksums the folder's model."""
    manifest = {"format": FORMAT, "format_version": VERSION, "sha256": checksums}
    write_atomically(folder / MANIFEST, json.dumps(manifest, indent=2).encode() + b"\n")


def read_manifest(folder: Path) -> tuple[int, dict[str, str]]:
    """Returns the version and the checksums. Refuses a foreign, newer or damaged manifest."""
    path = folder / MANIFEST
    try:
        manifest = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(
            f"{path} is damaged, or not an hsrec-geo model: it is not JSON. "
            "Restore the model from a copy, or use another folder"
        ) from error

    match manifest:
        case {"format": kind, "format_version": int(version)} if kind == FORMAT:
            check_version(folder, version, VERSION)
        case _:
            raise InputError(f"{path} does not describe an hsrec-geo model. Use another folder")
    if not _lists_a_model(manifest.get("sha256")):
        raise damaged(folder, f"{MANIFEST} does not list its parts")
    return version, manifest["sha256"]


def check_version(path: Path, found: int, supported: int) -> None:
    """Refuses a format version that is newer than the supported one."""
    if found > supported:
        raise InputError(
            f"{path} was saved by a newer hsrec-geo (format version {found}; this one reads "
            f"{supported}). Install a newer one"
        )
    if found < 1:
        raise damaged(path, f"there is no format version {found}")


def damaged(path: Path, symptom: str) -> InputError:
    """The error for a model or checkpoint that is no longer as it was saved."""
    return InputError(f"{path} is damaged: {symptom}. Restore it from a copy, or train again")


def _lists_a_model(checksums: Any) -> bool:
    return (
        isinstance(checksums, dict)
        and {META, TENSORS} <= checksums.keys()
        and all(_PART.fullmatch(part) for part in checksums)
        and all(isinstance(value, str) and _SHA256.fullmatch(value) for value in checksums.values())
    )
