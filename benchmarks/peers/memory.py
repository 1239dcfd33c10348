"""One way to measure memory, for both sides of a comparison. It needs only the standard library."""

from pathlib import Path


def peak_mb() -> int:
    """This process's peak resident memory, on Linux. `getrusage` would count its parent's."""
    status = Path("/proc/self/status").read_text()
    return round(int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6)
