"""Running one piece of work in each of one or several processes, through Fabric."""

import _thread
import logging
import multiprocessing
import os
import pickle
import signal
import sys
import tempfile
import threading
from functools import partial
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch.multiprocessing.spawn import (
    ProcessExitedException,
    ProcessRaisedException,
    start_processes,
)

from hsrec_geo.errors import InputError
from hsrec_geo.store.files import write_atomically
from hsrec_geo.train.group import ProcessLost, Work, hand_out, noticing_losses, work_together

T = TypeVar("T")

_GRACE_SECONDS = 60


def count_processes(devices: int) -> int:
    """How many will train: all those of `torchrun`, or else one for each device."""
    launched = torch.distributed.is_torchelastic_launched()
    return int(os.environ["WORLD_SIZE"]) if launched else devices


def launch(works: list[Work[T]], device: torch.device) -> T:
    """Does each work in a process of its own, and returns the result of the first.

    It empties the list, so that each process is left with the data of its own work alone.
    """
    from lightning_fabric import Fabric  # Serving is spared its import.
    from lightning_fabric.plugins.environments import LightningEnvironment

    count = len(works)
    if torch.distributed.is_torchelastic_launched():
        with noticing_losses():
            hand_out(partial(work_together, works.pop(1), device) for _ in range(1, count))
        return work_together(works.pop(), device)
    if count == 1:
        devices: Any = 1 if device.index is None else [device.index]
        return works.pop()(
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
        # As a file, the work reaches its process as a copy, and not as shared memory.
        for rank in range(count):
            Path(folder, str(rank)).write_bytes(pickle.dumps(works.pop(0)))
        answer, threads = Path(folder, "answer"), max(1, torch.get_num_threads() // count)
        try:
            _spawn(count, group, device, threads, answer)
        except (ProcessRaisedException, KeyboardInterrupt):
            if not answer.exists():
                raise
        except ProcessExitedException as error:
            raise ProcessLost(f"{error}: if memory ran out, use fewer devices") from error
        if not answer.exists():
            raise ProcessLost("the processes lost their connection")
        result = pickle.loads(answer.read_bytes())
    if isinstance(result, Exception):
        raise result
    return result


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
    threads: int,
    answer: Path,
) -> None:
    _interrupt_once(stopped)
    logging.disable(logging.INFO)  # Fabric would print a banner, even in a quiet run.
    place = group | {"RANK": rank, "LOCAL_RANK": rank, "GROUP_RANK": 0}
    os.environ.update({name: str(value) for name, value in place.items()})
    torch.set_num_threads(threads)
    result = None
    try:
        result = work_together(_read_work(answer.with_name(str(rank))), device)
    except ProcessLost:
        pass  # The parent reports what became of the other.
    except (InputError, OSError) as error:
        result = error
        # Before the group has formed, all fail alike, and the first must live to answer.
        if not rank or torch.distributed.is_initialized():
            raise
    finally:
        if result is not None and not rank:
            write_atomically(answer, pickle.dumps(result))
    # A thread of Gloo's that lets go of a tensor while Python exits would abort the process.
    sys.stdout.flush()
    os._exit(0)


def _read_work(question: Path) -> Work[Any]:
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
