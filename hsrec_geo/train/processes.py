"""Running one piece of work on one process or several, through Fabric."""

import multiprocessing
import os
import pickle
import signal
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import torch
from torch.multiprocessing.spawn import ProcessExitedException, ProcessRaisedException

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

    fabric_on = partial(Fabric, accelerator=device.type)
    if torch.distributed.is_torchelastic_launched():
        count, world = int(os.environ["LOCAL_WORLD_SIZE"]), int(os.environ["WORLD_SIZE"])
        fabric = fabric_on(
            strategy=_ddp("popen", all_used), devices=count, num_nodes=world // count
        )
        fabric.launch()
        return work(fabric)
    if count == 1:
        return work(fabric_on(devices=1 if device.index is None else [device.index]))
    if device.type == "cuda" and count > torch.cuda.device_count():
        raise InputError(f"setting devices is {count}, but torch finds {torch.cuda.device_count()}")

    with tempfile.TemporaryDirectory() as folder:
        # As a file, the work reaches each process as a copy, and not as shared memory.
        question, answer = Path(folder, "question"), Path(folder, "answer")
        question.write_bytes(pickle.dumps(work))
        threads = max(1, torch.get_num_threads() // count)
        try:
            fabric = fabric_on(strategy=_ddp("spawn", all_used), devices=count)
            with _ending_children():
                fabric.launch(partial(_answer, question, answer, threads))
        except (ProcessRaisedException, KeyboardInterrupt):
            if not answer.exists():
                raise
        except ProcessExitedException as error:
            raise ChildProcessError(f"{error}: if memory ran out, use fewer devices") from error
        result = pickle.loads(answer.read_bytes())
    if isinstance(result, Exception):
        raise result
    return result


@contextmanager
def _ending_children() -> Iterator[None]:
    """Leaves none of the block's processes running. They get the time to hand in their result."""
    others = set(multiprocessing.active_children())
    try:
        yield
    finally:
        children = set(multiprocessing.active_children()) - others
        for child in children:
            os.kill(cast(int, child.pid), signal.SIGINT)
        for child in children:
            child.join(_GRACE_SECONDS)
            child.kill()


def _interrupt_once(*_: object) -> None:
    """Ctrl-C reaches a process twice: from the terminal, and from `_ending_children`."""
    signal.signal(signal.SIGINT, lambda *_: None)
    raise KeyboardInterrupt


def _ddp(start_method: Any, all_used: bool) -> Any:
    from lightning_fabric.strategies import DDPStrategy

    return DDPStrategy(
        start_method=start_method, find_unused_parameters=not all_used, broadcast_buffers=False
    )


def _answer(question: Path, answer: Path, threads: int, fabric: "Fabric") -> None:
    signal.signal(signal.SIGINT, _interrupt_once)
    torch.set_num_threads(threads)
    warnings.filterwarnings("ignore", ".*broadcast_buffers")  # Its successor is not in torch 2.11.
    sys.path.append(os.curdir)  # where the caller's own model may be
    result = None
    try:
        result = pickle.loads(question.read_bytes())(fabric)
    except (InputError, FloatingPointError, OSError) as error:
        result = error
        # All diverge at once. If another raised, the first would be ended before it has answered.
        if fabric.is_global_zero or not isinstance(error, FloatingPointError):
            raise
    finally:
        if result is not None and fabric.is_global_zero:
            write_atomically(answer, pickle.dumps(result))
