"""A model's layers in the library: by torch, and for single requests by ONNX Runtime."""

import logging
import threading
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import torch

from hsrec_geo.counts.query import ArrayQuery
from hsrec_geo.loader import Query
from hsrec_geo.models import MODELS, HSRec, Model, VectorModel
from hsrec_geo.ranking import layers
from hsrec_geo.ranking.catalogue import Catalogue, Encoding
from hsrec_geo.ranking.eager import EagerScorer, traits_of
from hsrec_geo.ranking.runtime import OnnxNetwork
from hsrec_geo.ranking.scorer import Scorer
from hsrec_geo.ranking.tracing import UntraceableError, trace
from hsrec_geo.ranking.vectors import VectorScorer

logger = logging.getLogger(__name__)

_SMALL = 8
"""Up to so many histories are read faster one by one by ONNX Runtime than together by torch."""


def scorer_of(model: Model) -> Scorer:
    """The fastest scorer that a prepared model can have."""
    if not (isinstance(model, VectorModel) and layers.is_inner_product(model)):
        return EagerScorer(model)
    if model.device.type != "cpu" or (model.reads_counts and not hasattr(model, "gated")):
        return EagerScorer(model)
    items = model.every_item if isinstance(model, HSRec) else torch.arange(model.num_items)
    parts = model.item_vectors(), layers.item_keys(model, items), model.popularity
    catalogue = Catalogue(*(part.detach().numpy() for part in parts))
    return VectorScorer(traits_of(model), catalogue, TorchNetwork(model))


class TorchNetwork:
    """A `Network`. A request is some hundred small operations, and torch spends its time between.

    So `warm_up` traces a built-in model, if the extra `onnx` is there.
    """

    def __init__(self, model: VectorModel) -> None:
        self.model, self._lock = model, threading.Lock()
        self.built_in = type(model) in (own for own, _ in MODELS.values())
        self._traced: OnnxNetwork | None = None

    def traced(self) -> OnnxNetwork:
        """The same layers as graphs. Raises `UntraceableError` if they cannot be."""
        with self._lock:
            if not self.built_in:
                raise UntraceableError("only a built-in model can be traced")
            if not all(map(find_spec, ("onnx", "onnxruntime"))):
                raise UntraceableError("that needs the extra onnx: pip install '.[onnx]'")
            self._traced = self._traced or trace(self.model)
            return self._traced

    def warm_up(self) -> None:
        try:
            self.traced()
        except UntraceableError as error:
            logger.debug("Requests stay with torch, untraced: %s", error)

    def encode(self, query: ArrayQuery) -> Encoding:
        if self._traced is not None and len(query) <= _SMALL:
            return self._traced.encode(query)
        with torch.inference_mode():
            batch = Query.of(replace(query, counts=None)).batch(self.model.config.max_length)
            return Encoding(*(part.numpy() for part in layers.encode(self.model, batch)))

    def gate(self, values: np.ndarray, context: np.ndarray) -> np.ndarray:
        if self._traced is not None:
            return self._traced.gate(values, context)
        with torch.inference_mode():
            return layers.gate(self.model, *map(torch.from_numpy, (values, context))).numpy()

    def clear(self) -> None:
        if self._traced is not None:
            self._traced.clear()
