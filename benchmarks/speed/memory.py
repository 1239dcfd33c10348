"""One way to measure memory, for both sides of a comparison. It needs only the standard library."""

import ctypes
import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any


def peak_mb() -> int:
    """This process's peak resident memory, on Linux. `getrusage` would count its parent's."""
    return _status_mb("VmHWM")


def resident_mb() -> int:
    """What this process holds now, with the pages of mapped files that it has read."""
    ctypes.CDLL(None).malloc_trim(0)  # glibc keeps up to a gigabyte that has been freed.
    return _status_mb("VmRSS")


def _status_mb(field: str) -> int:
    status = Path("/proc/self/status").read_text()
    return round(int(status.split(f"{field}:")[1].split()[0]) * 1024 / 1e6)


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls a function in a process of its own, whose peak is then that of the call."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
