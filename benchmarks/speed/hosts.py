"""Two hosts on one machine: network namespaces with a cable between them. It needs root."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

CABLE, ADDRESSES = "cable", ("10.0.0.1", "10.0.0.2")


@contextmanager
def two_hosts() -> Iterator[list[str]]:
    """The names of two new namespaces, which reach each other and nothing else."""
    names = [f"hsrec-{os.getpid()}-{rank}" for rank in (0, 1)]
    with ExitStack() as stack:
        for name in names:
            _ip(f"netns add {name}")
            stack.callback(_ip, f"netns delete {name}")
        _ip(f"-n {names[0]} link add {CABLE} type veth peer name {CABLE} netns {names[1]}")
        for name, address in zip(names, ADDRESSES, strict=True):
            _ip(f"-n {name} address add {address}/30 dev {CABLE}")
            _ip(f"-n {name} link set {CABLE} up")
            _ip(f"-n {name} link set lo up")
        yield names


def torchrun(host: str, rank: int) -> list[str]:
    """The command that starts one worker on a host. The worker's own command follows it."""
    enter = f"ip netns exec {host} env GLOO_SOCKET_IFNAME={CABLE}"
    job = f"--nnodes=2 --node-rank={rank} --master-addr={ADDRESSES[0]} --no-python"
    return [*enter.split(), sys.executable, "-m", "torch.distributed.run", *job.split()]


def run_python(arguments: list[str], workers: int) -> list[str]:
    """What Python prints in one ordinary process, or on each of two hosts. Each has one thread."""
    with ExitStack() as stack:
        starts: list[list[str]] = [[]]
        if workers > 1:
            starts = [torchrun(x, rank) for rank, x in enumerate(stack.enter_context(two_hosts()))]
        env, runs = os.environ | {"OMP_NUM_THREADS": "1"}, []
        for start in starts:
            output = stack.enter_context(tempfile.TemporaryFile("w+"))
            run = subprocess.Popen([*start, sys.executable, *arguments], stdout=output, env=env)
            stack.enter_context(run)
            stack.callback(run.terminate)
            runs.append((run, output))
        for run, output in runs:
            if run.wait():
                raise subprocess.CalledProcessError(run.returncode, run.args)
            output.seek(0)
        return [output.read() for _, output in runs]


def bytes_sent() -> int:
    """What this process's host has put on the cable so far, with all headers."""
    rows = (line.split(":") for line in Path("/proc/net/dev").read_text().splitlines()[2:])
    return sum(int(counts.split()[8]) for name, counts in rows if name.strip() == CABLE)


def _ip(command: str) -> None:
    subprocess.run(["ip", *command.split()], check=True)
