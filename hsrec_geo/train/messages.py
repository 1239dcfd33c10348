"""Sends an object to another process with no copy of its large arrays at either end.

`torch.distributed.send_object_list` alone holds two more copies of a shard and a model at each.
"""

import io
import pickle
from contextlib import suppress
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

_LARGE_BYTES = 2**16


def send(message: Any, rank: int, group: Any) -> None:
    """Sends a pickle, and then its large buffers."""
    file, blocks = io.BytesIO(), []

    def stays_inside(buffer: pickle.PickleBuffer) -> bool:
        if (view := buffer.raw()).readonly or view.nbytes < _LARGE_BYTES:
            return True
        blocks.append(torch.frombuffer(view, dtype=torch.uint8))
        return False

    _Pickler(file, protocol=5, buffer_callback=stays_inside).dump(message)
    dist.send_object_list([file.getvalue(), list(map(len, blocks))], rank, group)
    for block in blocks:
        dist.send(block, rank, group)


def receive(rank: int, group: Any) -> Any:
    """What `send` has sent."""
    box: list[Any] = [None, None]
    dist.recv_object_list(box, rank, group)
    blocks = [torch.empty(size, dtype=torch.uint8) for size in box[1]]
    for block in blocks:
        dist.recv(block, rank, group)
    return pickle.loads(box[0], buffers=[block.numpy() for block in blocks])


class _Pickler(pickle.Pickler):
    """Pickles a tensor as an array, since only NumPy hands its buffers over."""

    def reducer_override(self, x: Any) -> Any:
        if type(x) is Tensor:
            with suppress(TypeError, RuntimeError):  # NumPy lacks its type, layout or device.
                return torch.from_numpy, (x.numpy(),)
        return NotImplemented
