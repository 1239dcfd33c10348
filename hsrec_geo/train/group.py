"""The processes of one job. Under `torchrun`, the first leads and hands the others their work.

Fabric is always told its environment. Left to guess, it takes SLURM's variables for a launch.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import cache, partial
from itertools import repeat
from typing import TYPE_CHECKING, Any, TypeVar

import torch
import torch.distributed as dist

from hsrec_geo.errors import InputError
from hsrec_geo.train.messages import receive, send

if TYPE_CHECKING:
    from lightning_fabric import Fabric

T = TypeVar("T")
Work = Callable[["Fabric"], T]

_WAIT, _ANSWER = timedelta(days=1), timedelta(seconds=20)
"""How long the others wait while the first reads, fits the gates or saves, and it for them."""

_leading = False


class ProcessLost(ChildProcessError):  # noqa: N818
    """Another process of the job has ended, or cannot be reached."""


@dataclass(frozen=True)
class _End:
    result: Any = None
    error: Exception | None = None


def is_main_process() -> bool:
    """False in all but one of the processes that `torchrun` starts."""
    return not dist.is_torchelastic_launched() or os.environ["RANK"] == "0"


def on_first(task: Callable[[], T]) -> T:
    """Does a task that may train, once. `torchrun`'s other processes help, and get its result."""
    global _leading
    if _leading or not dist.is_torchelastic_launched():
        return task()
    with noticing_losses():
        _channel()
        if not is_main_process():
            return _follow()
    _leading = True
    try:
        result = task()
    except Exception as error:
        kind = InputError if isinstance(error, InputError) else ChildProcessError
        _dismiss(_End(error=kind(f"the first process has stopped: {error}")))
        raise
    finally:
        _leading = False
    _dismiss(_End(result))
    return result


def hand_out(messages: Iterable[Any]) -> None:
    """Sends one to each of the other processes, which must all be waiting."""
    dist.monitored_barrier(_channel(), _ANSWER)
    for rank, message in zip(range(1, dist.get_world_size()), messages, strict=False):
        send(message, rank, _channel())


def ask_others(function: Callable[..., T], *arguments: Any) -> list[T]:
    """Calls a function in each of the other processes, which must all be waiting."""
    with noticing_losses():
        hand_out(repeat(partial(_answer, function, *arguments)))
        ends = [receive(rank, _channel()) for rank in range(1, dist.get_world_size())]
    for rank, end in enumerate(ends, 1):
        if end.error:
            raise InputError(f"in process {rank}: {end.error}")
    return [end.result for end in ends]


def work_together(work: Work[T], device: torch.device) -> T:
    """Does this process's part. It has been started already, with `torchrun`'s variables."""
    from lightning_fabric import Fabric
    from lightning_fabric.plugins.environments import TorchElasticEnvironment
    from lightning_fabric.strategies import DDPStrategy

    count, world = int(os.environ["LOCAL_WORLD_SIZE"]), int(os.environ["WORLD_SIZE"])
    strategy = DDPStrategy(
        cluster_environment=TorchElasticEnvironment(), process_group_backend=_backend()
    )
    fabric = Fabric(
        accelerator=device.type, strategy=strategy, devices=count, num_nodes=world // count
    )
    with noticing_losses():
        fabric.launch()
        return work(fabric)


@contextmanager
def noticing_losses() -> Iterator[None]:
    """Turns a broken connection, for which Gloo has no class of its own, into `ProcessLost`."""
    try:
        yield
    except RuntimeError as error:
        if not isinstance(error, dist.DistError) and not re.search("gloo|Barrier", str(error)):
            raise
        raise ProcessLost(
            "another process of this job has stopped, or cannot be reached: see its own messages"
        ) from error


def _backend() -> str:
    return "cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo"


@cache
def _channel() -> Any:
    """A group for messages alone, so that a step that hangs still ends after the usual time."""
    if not dist.is_initialized():
        dist.init_process_group(_backend())
    return dist.new_group(backend="gloo", timeout=_WAIT)


def _follow() -> Any:
    while True:
        dist.monitored_barrier(_channel())
        message = receive(0, _channel())
        if not isinstance(message, _End):
            message()
        elif message.error:
            raise message.error
        else:
            return message.result
        del message  # Its shard must not stay while the next one comes.


def _answer(function: Callable[..., Any], *arguments: Any) -> None:
    try:
        end = _End(function(*arguments))
    except InputError as error:
        end = _End(error=InputError(str(error)))
    send(end, 0, _channel())


def _dismiss(end: _End) -> None:
    """The first keeps its own result or error, even if the others are gone."""
    with suppress(ProcessLost), noticing_losses():
        hand_out(repeat(end))
