"""Traces a model's layers into ONNX graphs."""

import io
import threading
import warnings
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from hsrec_geo import nn
from hsrec_geo.counts.query import ArrayQuery, EventColumns
from hsrec_geo.loader import Batch, Query
from hsrec_geo.loader.query import wait_of
from hsrec_geo.models import VectorModel
from hsrec_geo.ranking import layers
from hsrec_geo.ranking.catalogue import Encoding
from hsrec_geo.ranking.runtime import Graphs, OnnxNetwork, encoder_inputs, split_inputs

_OPSET = 18
_EXPORTING = threading.Lock()
"""torch's exporter keeps its state in globals."""


class UntraceableError(Exception):
    """A model does something that an ONNX graph cannot."""


def trace(model: VectorModel) -> OnnxNetwork:
    """The layers of a prepared model on the CPU, checked against the model on made-up requests."""
    width, requests = model.config.max_length, _made_up(model)
    sizes = model.num_items, model.facts.num_nodes
    tensors = dict(model.named_parameters()) | dict(model.named_buffers())
    # As inputs these are shared with the model. As constants they would be copied, up to 2 GB.
    tables = {name: x for name, x in tensors.items() if x.dim() and len(x) in sizes}

    def encoder(request: Tensor, *_: Tensor) -> Sequence[Tensor]:
        with _Traceable(), nn.fixed_shapes():
            dense, mean, _row, key, value = layers.encode(model, _batch(request, width))
        return dense, mean, key, value

    try:
        inputs = {"request": torch.from_numpy(encoder_inputs(requests, width)[0])} | tables
        graphs = {"encoder": _export(model, encoder, inputs, ["dense", "mean", "key", "value"])}
        if gated := getattr(model, "gated", None):
            graphs["gates"] = _export(
                model,
                lambda *inputs: layers.gate(model, *inputs),
                {
                    "values": torch.zeros(gated.gates.from_values.in_features, 2, 3),
                    "context": torch.zeros(gated.gates.from_context.in_features, 2),
                },
                ["scores"],
                {"values": {1: "rows", 2: "items"}, "context": {1: "rows"}},
            )
        arrays = {name: x.detach().numpy() for name, x in tables.items()}
        network = OnnxNetwork(Graphs(graphs, arrays), width)
        _check(model, requests, network.encode(requests))
    except Exception as error:  # The exporter and the runtime raise many kinds.
        cause = str(error).partition("\n")[0]
        raise UntraceableError(f"the model cannot be traced: {cause}") from error
    network.clear()
    return network


def _batch(request: Tensor, width: int) -> Batch:
    item, time, kind, user, length, timed, at, cart = request.split(split_inputs(width))
    wait = wait_of(at - time[-1:], timed > 0, cart)
    return Batch(user, item[None], time[None], kind[None], timed > 0, length, length - 1, wait)


def _export(
    model: VectorModel,
    function: Callable[..., Any],
    inputs: dict[str, Tensor],
    outputs: list[str],
    axes: dict[str, dict[int, str]] | None = None,
) -> bytes:
    """It takes the exporter that traces: a second, where that of `torch.export` takes ten."""
    # The exporter sets a module's mode, which would undo the model's `prepare`.
    given, file = set(map(id, inputs.values())), io.BytesIO()
    module = torch.nn.Module()
    module.forward = function
    module.weights = torch.nn.ParameterList(x for x in model.parameters() if id(x) not in given)
    options: dict[str, Any] = {"dynamo": False, "opset_version": _OPSET, "dynamic_axes": axes}
    options |= {"input_names": list(inputs), "output_names": outputs, "f": file}
    with _EXPORTING, warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(module, tuple(inputs.values()), **options)
    return file.getvalue()


def _made_up(model: VectorModel) -> ArrayQuery:
    """Requests with long and short histories, with and without times, users and carts."""
    rng, size = np.random.default_rng(0), model.config.max_length + 3
    item = rng.choice(np.argsort(-model.popularity.numpy())[: 2 * size], size)
    time = np.sort(rng.integers(2 ** rng.integers(25, 55, size))) + 2**60
    zeros, end = np.zeros(size, np.int64), np.array([size, 1, size // 2, 3])
    events, user = EventColumns(item, time, np.arange(size), zeros, zeros == 0), end % 3 - 1
    at = time[end - 1] + np.array([0, 10**12, 10**15, 0])
    return ArrayQuery(events, user, 0 * end, end, end != 3, user, at, np.array([2, 0, 0, 0]))


@torch.inference_mode()
def _check(model: VectorModel, requests: ArrayQuery, traced: Encoding) -> None:
    batch = Query.of(requests).batch(model.config.max_length)
    own = Encoding(*(part.numpy() for part in layers.encode(model, batch)))
    for one, other in zip(_outline(own), _outline(traced), strict=True):
        if not np.allclose(one, other, atol=1e-3 * (1 + np.abs(one).max())):
            raise UntraceableError("its graph gives other scores than it does")


def _outline(users: Encoding) -> tuple[np.ndarray, ...]:
    sparse = np.bincount(users.row, users.value * np.cos(users.key), len(users.dense))
    return users.dense, users.mean, sparse


class _Traceable(TorchFunctionMode):
    """Spells out the operations that ONNX lacks, and refuses to read a value back."""

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function in _READING_BACK:
            raise UntraceableError("what it does depends on the values in a request")
        return _SPELLED_OUT.get(function, function)(*args, **(kwargs or {}))


def _size(x: Tensor, *dim: int) -> Any:
    return int(x.size(*dim)) if dim else torch.Size(map(int, x.size()))


def _diff(x: Tensor, dim: int = -1, prepend: Tensor | None = None) -> Tensor:
    x = x if prepend is None else torch.cat([prepend, x], dim)
    steps = _size(x, dim) - 1
    return x.narrow(dim, 1, steps) - x.narrow(dim, 0, steps)


def _cummin(x: Tensor, dim: int) -> Any:
    """Along the rows of a matrix, and without the indices."""
    column = torch.arange(_size(x, dim))
    earlier = torch.where(column <= column.unsqueeze(1), x.unsqueeze(1), x[:, :1, None])
    return SimpleNamespace(values=earlier.topk(1, largest=False).values.squeeze(2))


def _nonzero_static(x: Tensor, size: int, fill_value: int) -> Tensor:
    marks, (rows, width) = x.flatten().long(), _size(x)
    places = torch.full((size + 1,), fill_value)
    index = places.scatter(0, marks.cumsum(0) * marks, torch.arange(rows * width))[1:]
    return torch.stack([index // width, index % width], dim=1)


_READING_BACK: set[Any] = {
    Tensor.__bool__,
    Tensor.__int__,
    Tensor.__float__,
    Tensor.item,
    Tensor.tolist,
    torch.repeat_interleave,
}
_SPELLED_OUT: dict[Any, Callable[..., Any]] = {
    # Sizes as plain numbers leave no arithmetic on shapes in the graph.
    Tensor.size: _size,
    cast(Any, Tensor.shape).__get__: _size,
    Tensor.numel: lambda x: _size(x).numel(),
    cast(Any, Tensor.mT).__get__: lambda x: x.transpose(-1, -2),
    Tensor.__iand__: Tensor.__and__,
    Tensor.__ior__: Tensor.__or__,
    Tensor.__xor__: lambda x, one: x + one - 2 * (x % 2),
    Tensor.cummin: _cummin,
    Tensor.diff: _diff,
    Tensor.nonzero_static: _nonzero_static,
    # ONNX's TopK is stable.
    Tensor.sort: lambda x, stable=False: x.topk(_size(x, -1), largest=False),
    torch.searchsorted: lambda known, x: (known < x.unsqueeze(-1)).sum(-1),
}
