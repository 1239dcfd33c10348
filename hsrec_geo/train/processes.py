"""Running one piece of work on one process or several, through Fabric.

Fabric is always told its environment. Left to guess, it takes SLURM's variables for a launch.
"""

import _thread
import multiprocessing
import os
import pickle
import signal
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable
from multiprocessing.connection import wait
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import torch
from torch.multiprocessing.spawn import (
    ProcessExitedException,
    ProcessRaisedException,
    start_processes,
)

from hsrec_geo.errors import InputError
from hsrec_geo.store.files import write_atomically

if TYPE_CHECKING:
    from lightning_fabric import Fabric

T = TypeVar("T")

_GRACE_SECONDS = 60


def is_main_process() -> bool:
    """False in all but one of the processes that `torchrun` starts."""
    return not torch.distributed.is_torchelastic_launched() or os.environ["RANK"] == "0"


def launch(work: Callable[["Fabric"], T], device: torch.device, count: int, all_used: bool) -> T:
    """Does `work` in `count` processes, or in all those of `torchrun`.

    Each process of `torchrun` gets its own result. Otherwise the caller gets that of the first.
    `all_used` promises that each step gives every parameter a gradient, which spares DDP a search.
    """
    from lightning_fabric import Fabric  # Serving is spared its import.
    from lightning_fabric.plugins.environments import LightningEnvironment

    if torch.distributed.is_torchelastic_launched():
        return work(_join_group(device, all_used))
    if count == 1:
        devices: Any = 1 if device.index is None else [device.index]
        return work(
            Fabric(accelerator=device.type, devices=devices, plugins=LightningEnvironment())
        )
    if device.type == "cuda" and count > torch.cuda.device_count():
        raise InputError(f"setting devices is {count}, but torch finds {torch.cuda.device_count()}")

    group = {
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": LightningEnvironment().main_port,
        "WORLD_SIZE": count,
        "LOCAL_WORLD_SIZE": count,
    }
    with tempfile.TemporaryDirectory() as folder:
        # As a file, the work reaches each process as a copy, and not as shared memory.
        question, answer = Path(folder, "question"), Path(folder, "answer")
        question.write_bytes(pickle.dumps(work))
        threads = max(1, torch.get_num_threads() // count)
        try:
            _spawn(count, group, device, all_used, threads, question, answer)
        except (ProcessRaisedException, KeyboardInterrupt):
            if not answer.exists():
                raise
        except ProcessExitedException as error:
            raise ChildProcessError(f"{error}: if memory ran out, use fewer devices") from error
        result = pickle.loads(answer.read_bytes())
    if isinstance(result, Exception):
        raise result
    return result


def _join_group(device: torch.device, all_used: bool) -> "Fabric":
    """The Fabric of a process that has been started already, with `torchrun`'s variables."""
    from lightning_fabric import Fabric
    from lightning_fabric.plugins.environments import TorchElasticEnvironment
    from lightning_fabric.strategies import DDPStrategy

    count, world = int(os.environ["LOCAL_WORLD_SIZE"]), int(os.environ["WORLD_SIZE"])
    strategy = DDPStrategy(
        cluster_environment=TorchElasticEnvironment(),
        find_unused_parameters=not all_used,
        broadcast_buffers=False,
    )
    fabric = Fabric(
        accelerator=device.type, strategy=strategy, devices=count, num_nodes=world // count
    )
    fabric.launch()
    return fabric


def _spawn(count: int, *arguments: Any) -> None:
    """Runs `_worker` in new processes, and leaves none running.

    Fabric's own launcher refuses a notebook, and `torchrun`'s drops the results on Ctrl-C.
    """
    stopped, stop = multiprocessing.Pipe(duplex=False)
    workers = start_processes(_worker, (stopped, *arguments), count, join=False)
    try:
        while not workers.join():
            pass
    finally:
        stop.close()  # A signal would end a process on Windows before it hands in its result.
        for process in workers.processes:
            process.join(_GRACE_SECONDS)
            process.kill()


def _worker(
    rank: int,
    stopped: Any,
    group: dict[str, object],
    device: torch.device,
    all_used: bool,
    threads: int,
    question: Path,
    answer: Path,
) -> None:
    _interrupt_once(stopped)
    place = group | {"RANK": rank, "LOCAL_RANK": rank, "GROUP_RANK": 0}
    os.environ.update({name: str(value) for name, value in place.items()})
    torch.set_num_threads(threads)
    warnings.filterwarnings("ignore", ".*broadcast_buffers")  # Its successor is not in torch 2.11.
    result = None
    try:
        result = _read_work(question)(_join_group(device, all_used))
    except (InputError, OSError) as error:
        result = error
        # Before the group has formed, all fail alike, and the first must live to answer.
        if not rank or torch.distributed.is_initialized():
            raise
    finally:
        if result is not None and not rank:
            write_atomically(answer, pickle.dumps(result))


def _read_work(question: Path) -> Callable[["Fabric"], Any]:
    sys.path.append(os.curdir)  # where the caller's own model may be
    try:
        return pickle.loads(question.read_bytes())
    except AttributeError as error:
        raise InputError(
            f"several devices need a model that each process can import ({error}):"
            " move its class from the notebook into a file"
        ) from error


def _interrupt_once(stopped: Any) -> None:
    """Raises one `KeyboardInterrupt`: on Ctrl-C, or when the parent closes its end of `stopped`."""

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, lambda *_: None)
        raise KeyboardInterrupt

    def watch() -> None:
        wait([stopped])
        _thread.interrupt_main()

    signal.signal(signal.SIGINT, interrupt)
    threading.Thread(target=watch, daemon=True).start()
