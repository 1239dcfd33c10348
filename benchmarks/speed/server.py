"""`hsrec serve` under load, beside the example service of the first release.

    python -m benchmarks.speed.server --data DIR --name ml-100k beauty

It needs the repository's history. Each side serves its own default `hsrec`, trained by its own code
for one epoch, on one torch thread. Each client asks again as soon as it has its answer. The users
come in a shuffled cycle, so that no two clients ask for the same one at once.

It also times `hsrec recommend --user`, on both models and on an export.
"""

import asyncio
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import cycle
from pathlib import Path

import aiohttp
import numpy as np
import psutil
from urllib3 import Retry, request

from benchmarks.data_sets import file_arguments, load, options
from benchmarks.records import Result, record
from benchmarks.released import ROOT, hsrec, released, within
from hsrec_geo.store.journal import JOURNAL

LOADS = [(1, 0), (32, 0), (256, 0), (32, 10)]
"""The number of clients, and of events among a hundred requests."""
WARM_UP_SECONDS, TIMEOUT_SECONDS = 1, 10
STARTS = 5

Plan = Iterator[tuple[str, str, dict[str, str]]]


@contextmanager
def serving(code: Path, model: Path) -> Iterator[tuple[str, psutil.Process]]:
    """Starts a checkout's `examples/serve.py`, which now is `hsrec serve`."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    command = [sys.executable, "examples/serve.py", model, "--port", port]
    with psutil.Popen(command, stderr=subprocess.DEVNULL, **within(code)) as process:
        try:
            url = f"http://127.0.0.1:{port}"
            request("GET", url, timeout=120, retries=Retry(120, backoff_factor=1, backoff_max=1))
            yield url, process
        finally:
            process.kill()


def plan(users: list[str], items: list[str], events: int) -> Plan:
    """Requests without end, of which `events` in a hundred observe a random item."""
    random = np.random.default_rng(0)
    for user in cycle(random.permutation(users).tolist()):
        if random.integers(100) < events:
            yield "POST", "/observe", {"user": user, "item": items[random.integers(len(items))]}
        else:
            yield "GET", "/recommend", {"user": user, "k": "10"}


async def drive(url: str, requests: Plan, clients: int, seconds: float) -> Result:
    """Asks for so long, and waits for the last answers. Only status 200 counts."""
    waits, answered, start = [], [], time.perf_counter()

    async def client(session: aiohttp.ClientSession) -> None:
        while (asked := time.perf_counter()) < start + seconds or not waits:
            method, route, query = next(requests)
            with suppress(aiohttp.ClientError, TimeoutError):
                async with session.request(method, url + route, params=query) as response:
                    if await response.read() and response.status == 200:
                        answered.append(time.perf_counter() - start)
            waits.append(time.perf_counter() - asked)

    connector, timeout = aiohttp.TCPConnector(limit=0), aiohttp.ClientTimeout(TIMEOUT_SECONDS)
    async with aiohttp.ClientSession(connector=connector, timeout=timeout) as session:
        await asyncio.gather(*(client(session) for _ in range(clients)))
    return {
        "answered": len(answered),
        "failed": len(waits) - len(answered),
        "rate": sum(end <= seconds for end in answered) / seconds,
        "median_ms": 1000 * float(np.median(waits)),
        "p99_ms": 1000 * float(np.quantile(waits, 0.99)),
    }


def measure(
    url: str, process: psutil.Process, ids: list[list[str]], seconds: float
) -> list[Result]:
    """Each load in turn, with the server's processor time for an answer."""
    results = []
    for clients, events in LOADS:
        requests = plan(*ids, events)
        asyncio.run(drive(url, requests, 1, WARM_UP_SECONDS))
        before = sum(process.cpu_times()[:2])
        found = asyncio.run(drive(url, requests, clients, seconds))
        cpu = 1000 * (sum(process.cpu_times()[:2]) - before) / max(1, found["answered"])
        results.append({"clients": clients, "events": events, "cpu_ms": cpu} | found)
        print(results[-1], flush=True)
    return results


def starts(codes: dict[str, Path], folder: Path, users: list[str]) -> dict[str, float]:
    """The median seconds of one user's list on the command line. The sides take turns."""
    turns = [
        [hsrec(code, "recommend", folder / side, "--user", user) for side, code in codes.items()]
        for user in users[:STARTS]
    ]
    return dict(zip(codes, np.median(turns, axis=0).tolist(), strict=True))


def main() -> None:
    """Measures and records each data set."""
    parser = options(__doc__)
    parser.add_argument("--seconds", type=float, default=5, help="how long each load lasts")
    parser.add_argument("--models", type=Path, help="keeps the trained models for the next run")
    arguments = parser.parse_args()

    for name in arguments.name:
        data = load(name, arguments.data)
        ids = [data.users.ids().tolist(), data.items.ids().tolist()]
        reading = [*file_arguments(name, arguments.data), "-q"]
        result: Result = {"data": name, "seconds": arguments.seconds}
        with tempfile.TemporaryDirectory() as temporary:
            folder = (arguments.models or Path(temporary)).resolve() / name
            codes = {"example": released(folder / "code"), "model": ROOT}
            if not (folder / "export").exists():
                for side, code in codes.items():
                    hsrec(code, "train", *reading, "--set=epochs=1", "--out", folder / side)
                hsrec(ROOT, "export", folder / "model", "--out", folder / "export")
            (folder / "model" / JOURNAL).unlink(missing_ok=True)
            result["command_seconds"] = starts(codes | {"export": ROOT}, folder, ids[0])
            for key, (side, code) in zip(("example", "server"), codes.items(), strict=True):
                with serving(code, folder / side) as (url, process):
                    result[key] = measure(url, process, ids, arguments.seconds)
        record(f"server/{name}", result | {"load_average": psutil.getloadavg()[0]})


if __name__ == "__main__":
    main()
