"""The content of a file: unpacked a block at a time and within the limits, and decoded."""

import codecs
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO

import pyarrow as pa

from hsrec_geo import limits
from hsrec_geo.errors import InputError
from hsrec_geo.filenames import STANDARD_INPUT

_CHUNK_BYTES = 1 << 22
_BLOCK_CHUNKS = 16
"""Blocks this large go back to the system as soon as they are freed."""

_CODEC = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh[1-9])|(?P<zstd>\x28\xb5\x2f\xfd|[P-_]\*M\x18)"
    rb"|(?P<lz4>\x04\x22M\x18)|(?P<xz>\xfd7zX)"
)
_DAMAGE = (
    *(OSError, EOFError, UnicodeError, pa.ArrowException),
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
)
_ADVICE = 'Save it as UTF-8, or name its encoding, such as encoding="cp1252" or encoding="utf-16"'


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
    with reading(name), _decompressing(file) as stream:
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


def _decompressing(file: IO[bytes]) -> IO[bytes]:
    codec = _CODEC.match(file.read(4))
    file.seek(0)
    if codec is None:
        return file
    return lzma.open(file) if codec["xz"] else pa.CompressedInputStream(file, codec.lastgroup)


def utf8_blocks(lines: Iterator[bytes], encoding: str | None, name: str) -> list[bytes]:
    """`to_utf8` for what `whole_lines` yields, in one or more large blocks that end with a line."""
    blocks = list(iter(lambda: b"".join(islice(lines, _BLOCK_CHUNKS)), b""))
    whole = all(block.endswith((b"\n", b"\r")) for block in blocks[:-1])
    if len(blocks) > 1 and whole and encoding is None and all(map(_is_utf8, blocks)):
        return [blocks[0].removeprefix(codecs.BOM_UTF8), *blocks[1:]]
    return [to_utf8(drain(blocks), encoding, name)]


def drain(blocks: list[bytes]) -> bytes:
    """Joins the blocks and empties their list, which frees them."""
    content = b"".join(blocks)
    blocks.clear()
    return content


def to_utf8(content: bytes, encoding: str | None, name: str) -> bytes:
    """Returns text as UTF-8. Single-byte encodings cannot be told apart, so none is guessed."""
    refusal = f"is not {encoding or 'UTF-8'} text. {_ADVICE}"
    try:
        text = content.decode(encoding or "utf-8")
    except LookupError:
        raise InputError(f'encoding="{encoding}" is unknown. Try cp1252 or utf-16') from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"{name}, line {line} {refusal}") from None
    if "\0" in text[:4]:
        raise InputError(f"{name} {refusal}")
    if encoding and codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig"):
        recoded = text.encode()
        if recoded != content and _is_utf8(content):
            raise InputError(
                f"{name} is UTF-8 text, which {encoding} would garble. One encoding holds for all"
                " text files, and a model remembers it: save them all as UTF-8, and give"
                ' encoding="utf-8"'
            )
        content = recoded
    return content.removeprefix(codecs.BOM_UTF8)


def _is_utf8(content: bytes) -> bool:
    """Other text is hardly ever valid UTF-8 by chance, unless it has NULs or escapes."""
    if b"\0" in content or b"\x1b" in content:
        return False
    return content.isascii() or content.decode(errors="ignore").encode() == content
