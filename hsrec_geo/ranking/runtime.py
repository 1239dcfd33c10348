"""A model's layers as ONNX graphs, run by ONNX Runtime."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from hsrec_geo.counts.query import ArrayQuery
from hsrec_geo.ranking.catalogue import Encoding

_REMEMBERED = 1024
"""How many of the latest encodings are kept, for users who ask again before their next event."""


class Graphs(NamedTuple):
    """What tracing gives.

    Attributes:
        onnx: The ``encoder`` of one history, and the ``gates`` if the model has any.
        tables: The encoder's inputs that never change: its tables with a row for each node.
    """

    onnx: dict[str, bytes]
    tables: dict[str, np.ndarray]


def encoder_inputs(query: ArrayQuery, width: int) -> np.ndarray:
    """``[R, 3 * width + 5]``, all that the encoder reads of each request. See `split_inputs`."""
    start, end, events = np.maximum(query.start, query.end - width), query.end, query.events
    index = np.minimum(start[:, None] + np.arange(width), end[:, None] - 1)
    time = events.time[end - 1] if query.time is None else query.time
    cart = 0 * end if query.cart is None else query.cart
    rest = np.array([query.user, end - start, query.timed, time, cart]).T
    return np.concatenate([events.item[index], events.time[index], events.kind[index], rest], 1)


def split_inputs(width: int) -> list[int]:
    """The sizes of the items, times and types, the user, length, `timed`, time and cart."""
    return [width] * 3 + [1] * 5


class OnnxNetwork:
    """A `Network`. Each run takes one thread, and threads may share it.

    Args:
        graphs: The model's.
        width: The most events that its encoder reads.
    """

    built_in = True

    def __init__(self, graphs: Graphs, width: int) -> None:
        self._sessions = {name: _session(graph) for name, graph in graphs.onnx.items()}
        _request, *read = (own.name for own in self._sessions["encoder"].get_inputs())
        self.graphs = Graphs(graphs.onnx, {name: graphs.tables[name] for name in read})
        self.width = width
        self._encode_one = lru_cache(_REMEMBERED)(self._run_encoder)

    def encode(self, query: ArrayQuery) -> Encoding:
        rows = [self._encode_one(own.tobytes()) for own in encoder_inputs(query, self.width)]
        parts = rows[0] if len(rows) == 1 else map(np.concatenate, zip(*rows, strict=True))
        dense, mean, key, value = parts
        return Encoding(dense, mean, np.arange(len(rows)).repeat(len(key) // len(rows)), key, value)

    def gate(self, values: np.ndarray, context: np.ndarray) -> np.ndarray:
        return self._sessions["gates"].run(["scores"], {"values": values, "context": context})[0]

    def warm_up(self) -> None:
        """It is ready as it is."""

    def clear(self) -> None:
        self._encode_one.cache_clear()

    def _run_encoder(self, request: bytes) -> list[np.ndarray]:
        inputs = self.graphs.tables | {"request": np.frombuffer(request, np.int64)}
        return self._sessions["encoder"].run(["dense", "mean", "key", "value"], inputs)


def _session(graph: bytes) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
