"""Replaying a training step as a CUDA graph."""

from collections.abc import Callable, Hashable
from dataclasses import is_dataclass, replace
from typing import Any, Generic, TypeVar

import torch
from torch import Tensor

T = TypeVar("T")


class CudaGraphStep(Generic[T]):
    """Calls a step as usual the first time that its input has some shapes, and then replays it.

    A step is about a thousand small kernels, which Python takes ten times as long to launch as the
    GPU takes to run. The step must read no value back, and keep its results in existing tensors.

    Args:
        step: A function of one dataclass of tensors, which may hold further dataclasses.
        device: Where it runs.
    """

    def __init__(self, step: Callable[[T], None], device: torch.device) -> None:
        self.step, self.stream = step, torch.cuda.Stream(device)
        # Graphs never run at once and leave nothing behind, so they can all share their memory.
        self.pool = torch.cuda.graph_pool_handle()
        self.graphs: dict[Hashable, torch.cuda.CUDAGraph | None] = {}
        self.buffers: dict[Hashable, Tensor] = {}
        self.sources: dict[Hashable, Tensor] = {}

    def __call__(self, given: T) -> None:
        shapes: list[Hashable] = []
        held, key = self._hold(given, shapes), tuple(shapes)
        if key not in self.graphs:
            self.graphs[key] = None
            self._aside(lambda: self.step(held))
            return
        graph = self.graphs[key] or self._record(held)
        self.graphs[key] = graph
        graph.replay()

    def _record(self, held: T) -> torch.cuda.CUDAGraph:
        graph = torch.cuda.CUDAGraph()

        def record() -> None:
            graph.capture_begin(self.pool, capture_error_mode="thread_local")
            try:
                self.step(held)
            finally:
                graph.capture_end()

        self._aside(record)
        return graph

    def _aside(self, work: Callable[[], None]) -> None:
        """CUDA records on no default stream, and libraries set themselves up for each stream."""
        usual = torch.cuda.current_stream(self.stream.device)
        self.stream.wait_stream(usual)
        with torch.cuda.stream(self.stream):
            work()
        usual.wait_stream(self.stream)

    def _hold(self, value: Any, shapes: list[Hashable]) -> Any:
        """The same value, in tensors whose addresses never change. It lists the `shapes` met."""
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **{k: self._hold(x, shapes) for k, x in vars(value).items()})
        if not isinstance(value, Tensor):
            shapes.append(value)
            return value
        shapes.append(slot := (len(shapes), value.shape))
        if slot not in self.buffers:
            self.buffers[slot] = torch.empty_like(value, memory_format=torch.contiguous_format)
        if self.sources.get(slot) is not value:
            self.buffers[slot].copy_(value)
            self.sources[slot] = value
        return self.buffers[slot]
