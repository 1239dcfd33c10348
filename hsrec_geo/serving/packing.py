"""What an export adds to a model folder: all that serving needs, in forms that need no torch."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass

import numpy as np
import safetensors.numpy

from hsrec_geo.counts.counting import Counting
from hsrec_geo.data.records import StoredRecords
from hsrec_geo.ranking.catalogue import Catalogue
from hsrec_geo.ranking.kept import KeptEncodings
from hsrec_geo.ranking.runtime import Graphs, OnnxNetwork
from hsrec_geo.ranking.scorer import Scorer, Traits
from hsrec_geo.ranking.vectors import VectorScorer
from hsrec_geo.serving.histories import HistoryStore, Learned
from hsrec_geo.serving.served import Served
from hsrec_geo.store.contents import Contents

_TRAITS, _ARRAYS, _GRAPH = "traits.json", "arrays.safetensors", ".onnx"


@dataclass(frozen=True)
class _Unpacked(Served):
    name: str
    corpus: StoredRecords
    histories: HistoryStore[StoredRecords]
    scorer: Scorer


def pack(
    scorer: VectorScorer, graphs: Graphs, learned: Learned, kept: KeptEncodings | None
) -> dict[str, bytes]:
    """The `Contents.export` of a model."""
    # The encoder reads the items' vectors too, which are stored once.
    tables = {name: x for name, x in graphs.tables.items() if name != "catalogue"}
    groups = {
        "catalogue": scorer.catalogue.arrays(),
        "tables": tables,
        "learned": {"time": learned.time, "ties": learned.ties},
        "summary": learned.summary,
        "kept": vars(kept) if kept else {},
    }
    arrays = {
        f"{group}/{name}": np.ascontiguousarray(x)
        for group, own in groups.items()
        for name, x in own.items()
    }
    return {
        _TRAITS: json.dumps(asdict(scorer.traits), indent=2).encode(),
        _ARRAYS: safetensors.numpy.save(arrays),
    } | {name + _GRAPH: graph for name, graph in graphs.onnx.items()}


def unpack(contents: Contents) -> Served:
    """The model that an export holds."""
    parts = contents.export
    own, arrays = json.loads(parts[_TRAITS]), safetensors.numpy.load(parts[_ARRAYS])
    traits = Traits(**own | {"counting": Counting(**own["counting"]), "terms": (*own["terms"],)})
    catalogue = Catalogue(**_group(arrays, "catalogue"))
    onnx = {name.removesuffix(_GRAPH): x for name, x in parts.items() if name.endswith(_GRAPH)}
    graphs = Graphs(onnx, _group(arrays, "tables") | {"catalogue": catalogue.vectors})
    network, kept = OnnxNetwork(graphs, traits.max_length), _group(arrays, "kept")
    scorer = VectorScorer(traits, catalogue, network, KeptEncodings(**kept) if kept else None)
    corpus = StoredRecords.from_tables(contents.meta["data"], contents.tables)
    learned = Learned(**_group(arrays, "learned"), summary=_group(arrays, "summary"))
    return _Unpacked(contents.meta["model"], corpus, HistoryStore(corpus, traits, learned), scorer)


def _group(arrays: Mapping[str, np.ndarray], group: str) -> dict[str, np.ndarray]:
    names = {name: name.partition("/") for name in arrays}
    return {own: arrays[name] for name, (first, _, own) in names.items() if first == group}
