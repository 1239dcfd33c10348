"""How glibc keeps freed memory. That is the whole process's, so only a command sets it."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
_MEGABYTE = 2**20


def reuse_memory() -> None:
    """Lets glibc keep freed memory.

    By default it hands a batch's activations back to the system, and the next batch spends a
    quarter of its time faulting the same pages in again.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_MMAP_THRESHOLD, 32 * _MEGABYTE)
        libc.mallopt(_TRIM_THRESHOLD, 1024 * _MEGABYTE)
