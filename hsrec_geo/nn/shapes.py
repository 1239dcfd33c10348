"""Operations whose size depends on the data, and forms of them whose size does not.

The CPU gains by dropping padding. A GPU loses: it must wait for the host to learn how much is left,
and so cannot record an optimiser step as a CUDA graph. Under `fixed_shapes`, or under
`torch.compile`, our layers and sampler therefore keep their padding, masked, with the same results.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor

from hsrec_geo.nn.table import lookup

_FIXED = ContextVar("fixed_shapes", default=False)


@contextmanager
def fixed_shapes(enabled: bool = True) -> Iterator[None]:
    """Within this block, and on this thread, no tensor's shape depends on another's values."""
    token = _FIXED.set(enabled)
    try:
        yield
    finally:
        _FIXED.reset(token)


def shapes_are_fixed() -> bool:
    """Whether no value may be read back from the device."""
    return torch.compiler.is_compiling() or _FIXED.get()


def active_index(mask: Tensor) -> Tensor:
    """The flat indices of the entries to compute: those of `mask`, or with fixed shapes all."""
    if shapes_are_fixed():
        return torch.arange(mask.numel(), device=mask.device)
    return mask.flatten().nonzero().squeeze(1)


def distinct(values: Tensor, most: int | None = None) -> tuple[Tensor, Tensor]:
    """The distinct `values` in ascending order, and the place of each value among them.

    With fixed shapes the greatest repeats to fill `most` places, which must be enough for all.
    """
    if not shapes_are_fixed():
        return values.unique(return_inverse=True)
    ordered = values.flatten().sort().values
    number = (ordered.diff(prepend=ordered[:1]) != 0).cumsum(0)
    wanted = torch.arange(min(most or len(ordered), len(ordered)), device=values.device)
    found = ordered[torch.searchsorted(number, wanted).clamp(max=len(ordered) - 1)]
    return found, torch.searchsorted(found, values.contiguous())


def locate(values: Tensor, among: Tensor, bound: int) -> Tensor:
    """A place in `among` ``[N]`` of each of `values`, or -1. Equal values get the same place.

    All numbers are below `bound`, and -1 matches nothing. The time does not grow with `bound`.
    """
    if not len(among):
        return torch.full_like(values, -1)
    # The table is never cleared: what it says is believed only if `among` agrees.
    table = among.new_empty(bound + 1)
    table[among + 1] = torch.arange(len(among), device=among.device)
    place = lookup(table, values + 1).clamp_(0, len(among) - 1)
    return place.masked_fill_((lookup(among, place) != values) | (values < 0), -1)
