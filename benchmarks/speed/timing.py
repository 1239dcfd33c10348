"""One way to time a call, for both sides of a comparison. It needs only the standard library."""

import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any


def median_ms(call: Callable[[Any], object], arguments: Sequence[Any]) -> dict[str, float]:
    """The median wall and processor time of one call for each argument, after one to warm up."""
    call(arguments[0])
    wall, cpu = [], []
    for argument in arguments:
        started = time.perf_counter(), time.process_time()
        call(argument)
        wall.append(time.perf_counter() - started[0])
        cpu.append(time.process_time() - started[1])
    return {"wall": 1000 * statistics.median(wall), "cpu": 1000 * statistics.median(cpu)}
