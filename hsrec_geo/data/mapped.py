"""Moves a graph's events from memory to the disk."""

import logging
import tempfile

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from hsrec_geo.data.interactions import INTERACT

logger = logging.getLogger(__name__)


def map_events(graph: HeteroData, *masks: Tensor) -> None:
    """Replaces each column of the events with an equal one that the system reads as it is needed.

    Its file has no name, and goes with the column. Without room for it, the column stays as it is.
    Masks over the events are moved in place.
    """
    pa.default_memory_pool().release_unused()  # It still has the room that reading them took.
    edges = graph[INTERACT]
    try:
        for name, column in list(edges.items()):
            # The system gives no memory to zeros that were never written.
            if torch.is_tensor(column) and column.is_cpu and column.any():
                edges[name] = _mapped(column)
        for mask in masks:
            mask.data = _mapped(mask)
    except OSError as error:
        logger.warning("The events stay in memory, as TMPDIR cannot take them: %s", error)


def _mapped(column: Tensor) -> Tensor:
    array = column.contiguous().numpy()
    with tempfile.TemporaryFile() as file:
        file.write(array.data)
        file.flush()
        return torch.from_numpy(np.memmap(file, array.dtype, "c", shape=array.shape))
