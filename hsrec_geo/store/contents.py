"""What a model folder holds, and the bytes of each of its parts."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, Self

import pyarrow as pa
import pyarrow.parquet as pq

if TYPE_CHECKING:
    from torch import Tensor

VERSION = 2
META = "meta.json"
TENSORS = "tensors.safetensors"
EXPORT = "export."
"""What the names of an export's own parts begin with."""

Revision = dict[str, str]
"""One state of a model folder: the checksum of each part."""


@dataclass(frozen=True)
class Contents:
    """A model as plain data.

    Args:
        meta: Anything that JSON can hold.
        tensors: Dense tensors, on any device and with any strides. They come back on the CPU.
        tables: Arrow tables, under names made of ASCII letters, digits, ``_``, ``-`` and ``.``.
        version: The format that it was stored in.
        revision: That of the folder which it was read from.
        export: The further parts that make it an export, by name.
    """

    meta: dict[str, Any]
    tensors: dict[str, Any]
    tables: dict[str, pa.Table]
    version: int = VERSION
    revision: Revision = field(default_factory=dict)
    export: dict[str, bytes] = field(default_factory=dict)

    def to_parts(self) -> Iterator[tuple[str, bytes]]:
        """Yields each part's name and bytes, one at a time to spare memory."""
        yield META, json.dumps(self.meta, indent=2).encode()
        tensors = {name: cpu_copy(tensor) for name, tensor in self.tensors.items()}
        yield TENSORS, import_module("safetensors.torch").save(tensors)
        yield from ((EXPORT + name, data) for name, data in self.export.items())
        for name, table in self.tables.items():
            sink = pa.BufferOutputStream()
            pq.write_table(table, sink)
            yield f"{name}.parquet", sink.getvalue().to_pybytes()

    @classmethod
    def from_parts(cls, parts: Mapping[str, bytes]) -> Self:
        """The inverse of :meth:`to_parts`. Only the tensors, which may be left out, need torch."""
        export = {x.removeprefix(EXPORT): data for x, data in parts.items() if x.startswith(EXPORT)}
        tensors = (
            import_module("safetensors.torch").load(parts[TENSORS]) if TENSORS in parts else {}
        )
        return cls(
            meta=json.loads(parts[META]),
            tensors=dict(sorted(tensors.items())),
            tables={
                name.removesuffix(".parquet"): _read_table(data)
                for name, data in parts.items()
                if name.endswith(".parquet")
            },
            export=export,
        )


def _read_table(data: bytes) -> pa.Table:
    # An Arrow thread that lets go of a Python buffer while Python exits aborts the process.
    file = pq.ParquetFile(pa.BufferReader(data), pre_buffer=False)
    return file.read(use_threads=False)


def cpu_copy(tensor: "Tensor") -> "Tensor":
    """A contiguous copy, because safetensors refuses views and tied weights."""
    return tensor.new_empty(tensor.shape, device="cpu").copy_(tensor.detach())
