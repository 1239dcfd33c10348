"""Handing memory back before training, and keeping it between the steps."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
_MEGABYTE = 2**20


def release_memory() -> None:
    """Hands back what reading the data has left with Arrow and glibc."""
    pa.default_memory_pool().release_unused()
    if libc := _glibc():
        libc.malloc_trim(0)


@contextmanager
def reusing_memory() -> Iterator[None]:
    """Lets glibc keep freed memory until the block ends.

    By default it hands a step's activations back to the system, and the next step spends a quarter
    of its time faulting the same pages in again. Afterwards the thresholds stand where glibc itself
    puts them in a process that frees large blocks.
    """
    if not (libc := _glibc()):
        yield
        return
    libc.mallopt(_MMAP_THRESHOLD, 32 * _MEGABYTE)
    libc.mallopt(_TRIM_THRESHOLD, 1024 * _MEGABYTE)
    try:
        yield
    finally:
        libc.mallopt(_TRIM_THRESHOLD, 64 * _MEGABYTE)
        libc.malloc_trim(0)


def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
