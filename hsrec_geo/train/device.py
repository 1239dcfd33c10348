"""Choosing where to train."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import torch

from hsrec_geo.errors import InputError

if TYPE_CHECKING:
    from lightning.fabric import Fabric


def choose_device(name: str) -> torch.device:
    """The device of a `device` setting. `auto` is the first CUDA device, or else the CPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"cpu|cuda(:\d+)?", name):
        raise InputError(f"setting device must be auto, cpu, cuda or cuda:N, not {name!r}")
    device = torch.device("cuda:0" if name == "cuda" else name)
    if device.type == "cuda" and device.index >= torch.cuda.device_count():
        raise InputError(f"setting device is {name}, but torch finds no such device")
    return device


@contextmanager
def fast_products(device: torch.device) -> Iterator[None]:
    """Lets a CUDA device multiply float32 matrices on its tensor cores, until the block ends."""
    if device.type != "cuda":
        yield
        return
    usual = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("high")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(usual)


def make_fabric(device: torch.device) -> "Fabric":
    """A Fabric for that one device."""
    from lightning.fabric import Fabric  # It takes a second to import, which serving is spared.

    return Fabric(accelerator=device.type, devices=1 if device.index is None else [device.index])
