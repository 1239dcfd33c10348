"""A nested training state in one safetensors file: its tensors, and its outline as JSON."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from hsrec_geo.errors import InputError
from hsrec_geo.store.contents import cpu_copy
from hsrec_geo.store.files import reporting, write_atomically
from hsrec_geo.store.manifest import check_version, damaged
from hsrec_geo.store.migrations import migrate_checkpoint

FORMAT = "hsrec-geo checkpoint"
VERSION = 2


def save_checkpoint(path: str | os.PathLike[str], state: Any) -> None:
    """Saves ``state`` atomically, in place of any checkpoint at ``path`` but of no other file.

    Args:
        path: The file to write. Missing folders are created.
        state: Tensors, numbers, strings and ``None``, nested in dicts, lists and tuples.
    """
    file = Path(path)
    tensors: dict[str, Tensor] = {}
    outline = json.dumps(_encode(state, tensors))
    header = {
        "format": FORMAT,
        "format_version": str(VERSION),
        "outline": outline,
        "sha256": _checksum(outline, tensors),
    }
    with reporting(file, "save a checkpoint"):
        check_replaceable(file)
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, safetensors.torch.save(tensors, header))


def load_checkpoint(path: str | os.PathLike[str]) -> Any:
    """Returns the saved state exactly, with tensors on the CPU and every mapping as a dict."""
    file = Path(path)
    with reporting(file, "load a checkpoint"):
        data = file.read_bytes()
        header = _read_header(file)
    tensors = safetensors.torch.load(data)
    outline = header.get("outline", "")
    if _checksum(outline, tensors) != header.get("sha256"):
        raise damaged(file, "it does not match its checksum")
    return migrate_checkpoint(_decode(json.loads(outline), tensors), int(header["format_version"]))


def check_replaceable(file: Path) -> None:
    """Raises :class:`InputError` if ``file`` exists and is not a checkpoint."""
    if file.exists():
        _read_header(file)


def _read_header(file: Path) -> dict[str, str]:
    refusal = InputError(f"{file} is damaged, or not an hsrec-geo checkpoint. Move it away")
    try:
        with safe_open(file, framework="pt") as reader:
            header = reader.metadata() or {}
    except SafetensorError as error:
        raise refusal from error
    if header.get("format") != FORMAT or not header.get("format_version", "").isdecimal():
        raise refusal
    check_version(file, int(header["format_version"]), VERSION)
    return header


def _checksum(outline: str, tensors: dict[str, Tensor]) -> str:
    digest = hashlib.sha256(outline.encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype} {list(tensor.shape)}".encode())
        if tensor.numel():
            digest.update(tensor.view(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()


def _encode(value: Any, tensors: dict[str, Tensor]) -> Any:
    """Moves tensors into ``tensors``, and tags what JSON would blur: tuples and int keys."""
    match value:
        case None | bool() | int() | float() | str():
            return value
        case Tensor():
            name = str(len(tensors))
            tensors[name] = cpu_copy(value)
            return {"tensor": name}
        case list():
            return [_encode(entry, tensors) for entry in value]
        case tuple():
            return {"tuple": _encode(list(value), tensors)}
        case Mapping():
            return {"dict": [_encode(list(pair), tensors) for pair in value.items()]}
    raise TypeError(f"a checkpoint cannot hold a value of type {type(value).__name__}")


def _decode(value: Any, tensors: dict[str, Tensor]) -> Any:
    match value:
        case {"tensor": name}:
            return tensors[name]
        case list():
            return [_decode(entry, tensors) for entry in value]
        case {"tuple": entries}:
            return tuple(_decode(entries, tensors))
        case {"dict": pairs}:
            return dict(_decode(pairs, tensors))
    return value
