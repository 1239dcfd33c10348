"""The bytes of a file, compressed or not, a block at a time and within the limits."""

import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import pyarrow as pa

from hsrec_geo import limits
from hsrec_geo.errors import InputError
from hsrec_geo.filenames import STANDARD_INPUT

_CHUNK_BYTES = 1 << 22
_CODEC = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh[1-9])|(?P<zstd>\x28\xb5\x2f\xfd|[P-_]\*M\x18)"
    rb"|(?P<lz4>\x04\x22M\x18)|(?P<xz>\xfd7zX)"
)
_DAMAGE = (
    *(OSError, EOFError, UnicodeError, pa.ArrowException),
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
)


@contextmanager
def reading(name: str | Path) -> Iterator[None]:
    """Names the file in any error that comes of its being damaged, unreadable or too large."""
    try:
        yield
    except MemoryError as error:
        raise InputError(f"{name} does not fit in memory: use a part of it") from error
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.errno:
            raise InputError(f"{name} cannot be read: {error}") from error
        raise InputError(
            f"{name} cannot be read: {str(error).rstrip('.')}."
            " If it is cut off or damaged, copy or fetch it again"
        ) from error


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """Opens a file so that it can be read more than once. A pipe is taken into memory."""
    if path == STANDARD_INPUT:
        yield io.BytesIO(sys.stdin.buffer.read())
        return
    with path.open("rb") as file:
        yield file if file.seekable() else io.BytesIO(file.read())


def unpacked(file: IO[bytes], name: str | Path, packed: int | None = None) -> Iterator[bytes]:
    """Yields a file's content, decompressed if need be. One that is cut off raises at its end.

    Args:
        file: At its start.
        name: What messages call it.
        packed: The bytes that it takes in an archive, if it is in one.
    """
    codec = _CODEC.match(file.read(4))
    file.seek(0)
    with reading(name), _decompressing(file, codec.lastgroup if codec else None) as stream:
        size = 0
        while chunk := stream.read(_CHUNK_BYTES):
            size += len(chunk)
            limits.TEXT_EXPANSION.check_sizes(size, packed or file.tell(), name)
            yield chunk


def blocks(path: Path) -> Iterator[bytes]:
    """Yields a file's content in at least one block, each of whole lines."""
    with reading(path), opened(path) as file:
        yield from whole_lines(unpacked(file, path), path)


def whole_lines(
    content: Iterable[bytes], name: str | Path, ends: bytes = b"\n\r"
) -> Iterator[bytes]:
    """Cuts chunks anew, each after its last end of a line. Earlier ``ends`` are preferred."""
    rest, empty = b"", True
    for chunk in content:
        body = chunk.removesuffix(b"\r")  # Its line feed may open the next chunk.
        end = next((end for end in ends if end in body), None)
        limits.LINE_BYTES.check(len(rest) + (len(chunk) if end is None else chunk.find(end)), name)
        if end is None:
            rest += chunk
        else:
            cut = body.rfind(end) + 1
            yield rest + chunk[:cut]
            rest, empty = chunk[cut:], False
    if rest or empty:
        yield rest


def arrow_copy(content: bytes | memoryview) -> pa.Buffer:
    """Copies bytes into Arrow's own memory, as all that its readers get must be.

    Their threads may let go of a buffer after the read has returned. If it is Python's, and Python
    is by then exiting, the process aborts.
    """
    buffer = pa.allocate_buffer(len(content))
    memoryview(buffer).cast("B")[:] = content
    return buffer


def _decompressing(file: IO[bytes], codec: str | None) -> IO[bytes]:
    if codec == "xz":
        return lzma.open(file)
    return pa.CompressedInputStream(file, codec) if codec else file
