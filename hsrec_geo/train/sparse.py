"""Updating only the rows of a large table that a step has touched."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from hsrec_geo.nn.shapes import locate, shapes_are_fixed


class RowRMSprop(torch.optim.Optimizer):
    r"""RMSprop whose step costs no more than the rows that have a gradient.

    A row's mean square catches up on the steps that it missed, so the updates are exactly those of
    dense RMSprop with bias correction. `torch.optim.SparseAdam` does not catch up, and moves a rare
    row a tenth as far as Adam would. Adam's momentum only spreads the same move over later steps.

    Args:
        params: Groups of parameters, each with `lr` and a decoupled `weight_decay`.
        beta: How much of the mean square a step keeps.
    """

    def __init__(self, params: Iterable[dict[str, Any]], beta: float) -> None:
        super().__init__(params, {"beta": beta, "steps": 0})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            if not group["params"]:
                continue
            # A recorded step can count only on the device.
            group["steps"] = torch.as_tensor(group["steps"], device=group["params"][0].device)
            group["steps"] += 1
            for weight in group["params"]:
                if weight.grad is not None:
                    self._update(weight, group["lr"], group["beta"], group["steps"])

    @torch.no_grad()
    def decay(self, steps: int) -> None:
        """Applies the weight decay of that many steps, to every row."""
        for group in self.param_groups:
            for weight in group["params"]:
                weight.mul_((1 - group["lr"] * group["weight_decay"]) ** steps)

    def _update(self, weight: Tensor, rate: float, beta: float, step: Tensor) -> None:
        state = self.state[weight]
        if not state:
            state["square"] = torch.zeros_like(weight)
            state["touched"] = weight.new_zeros(len(weight), *[1] * (weight.dim() - 1))
        assert weight.grad is not None
        row, slope = _rows(weight.grad)
        # Float32 counts to 2**24 exactly, and torch gives every state the type of its parameter.
        now = (step % 2**24).to(weight.dtype)
        kept = beta ** ((now - state["touched"][row]) % 2**24)
        square = (
            state["square"].index_select(0, row).mul_(kept).addcmul_(slope, slope, value=1 - beta)
        )
        state["square"].index_copy_(0, row, square)
        state["touched"][row] = now
        scale = square.div_(1 - beta ** step.double()).sqrt_().add_(1e-8)
        weight.index_copy_(0, row, weight.index_select(0, row).addcdiv_(slope, scale, value=-rate))


def _rows(gradient: Tensor) -> tuple[Tensor, Tensor]:
    """The rows that have a gradient, and the whole of each. With fixed shapes, rows may repeat."""
    if not shapes_are_fixed():
        gradient = gradient.to_sparse(1).coalesce()
        return gradient.indices()[0], gradient.values()
    if not gradient.is_sparse:
        return torch.arange(len(gradient), device=gradient.device), gradient
    row, parts = gradient._indices()[0], gradient._values()
    place = locate(row, row, len(gradient))
    return row, torch.zeros_like(parts).index_add_(0, place, parts).index_select(0, place)
