"""Choosing where to train."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from hsrec_geo.errors import InputError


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
def tf32_matmul(device: torch.device) -> Iterator[None]:
    """Lets a CUDA device multiply float32 matrices on its tensor cores, until the block ends."""
    if device.type != "cuda":
        yield
        return
    # Once anyone has set this, torch refuses to read the older `float32_matmul_precision`.
    matmul = torch.backends.cuda.matmul
    usual, matmul.fp32_precision = matmul.fp32_precision, "tf32"
    try:
        yield
    finally:
        matmul.fp32_precision = usual


@contextmanager
def seeded(device: torch.device, seed: int) -> Iterator[None]:
    """Seeds the generators of the CPU and of that device, and puts them back afterwards."""
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        # `torch.manual_seed` would also seed the devices whose state is not put back.
        torch.default_generator.manual_seed(seed)
        if device.type == "cuda":
            torch.cuda.default_generators[device.index].manual_seed(seed)
        yield
