"""The bytes of a file, compressed or not, a block at a time and within the limits."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from hsrec_geo import limits
from hsrec_geo.errors import InputError

_CHUNK_BYTES = 1 << 22
_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
_DAMAGE = OSError, EOFError, UnicodeError, pa.ArrowException, zipfile.BadZipFile, zlib.error


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Names the file in any error that comes of its being damaged, unreadable or too large."""
    try:
        yield
    except MemoryError as error:
        raise InputError(f"{path} does not fit in memory: use a part of it") from error
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.errno:
            raise InputError(f"{path} cannot be read: {error}") from error
        raise InputError(
            f"{path} cannot be read: {str(error).rstrip('.')}."
            " If it is cut off or damaged, copy or fetch it again"
        ) from error


def chunks(path: Path) -> Iterator[bytes]:
    """Yields a file's content, unpacked as its name says. One that is cut off raises at its end."""
    with (
        reading(path),
        pa.input_stream(path, compression=None) as file,
        pa.input_stream(file, compression=_CODECS.get(path.suffix)) as stream,
    ):
        size = 0
        while chunk := stream.read(_CHUNK_BYTES):
            size += len(chunk)
            limits.TEXT_EXPANSION.check_sizes(size, file.tell(), path)
            yield chunk


def blocks(path: Path) -> Iterator[bytes]:
    """Yields a file's content in at least one block, each of whole lines."""
    return whole_lines(chunks(path), path)


def whole_lines(content: Iterable[bytes], path: Path, ends: bytes = b"\n\r") -> Iterator[bytes]:
    """Cuts chunks anew, each after its last end of a line. Earlier ``ends`` are preferred."""
    rest, empty = b"", True
    for chunk in content:
        body = chunk.removesuffix(b"\r")  # Its line feed may open the next chunk.
        end = next((end for end in ends if end in body), None)
        limits.LINE_BYTES.check(len(rest) + (len(chunk) if end is None else chunk.find(end)), path)
        if end is None:
            rest += chunk
        else:
            cut = body.rfind(end) + 1
            yield rest + chunk[:cut]
            rest, empty = chunk[cut:], False
    if rest or empty:
        yield rest
