"""Graphs with false or missing facts, to measure what the true ones are worth."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch_geometric.data import HeteroData
from torch_geometric.transforms import BaseTransform

from hsrec_geo.data import Facts
from hsrec_geo.data.base import C
from hsrec_geo.data.events import groups
from hsrec_geo.data.graphs import numbering_of
from hsrec_geo.errors import InputError
from hsrec_geo.io import DropReport
from hsrec_geo.transforms.subgraph import edges_of, keep_edges, mirrors, sized


@dataclass
class ShuffleFacts(BaseTransform):
    """Gives each item that has facts those of another, drawn at random.

    The graph keeps its size, its hubs and its coverage, but says nothing true about the items.
    A fact between two items changes only its head, and goes if that is then its tail.
    """

    seed: int = 0

    def forward(self, data: HeteroData) -> HeteroData:
        graph, numbering, mirrored = sized(data), numbering_of(data), mirrors(data)
        described = np.flatnonzero(Facts.of(graph, numbering).distinct().degrees(numbering)[0])
        items = np.arange(numbering.sizes["item"])
        items[described] = np.random.default_rng(self.seed).permutation(described)

        def move(edges: Any, row: int) -> None:
            index = edges.edge_index = edges.edge_index.clone()
            index[row] = torch.from_numpy(items).to(index)[index[row].long()]

        for key in numbering.fact_types:
            if "item" in key[::2]:
                move(graph[key], row := key[::2].index("item"))
                if key in mirrored:
                    move(graph[mirrored[key]], 1 - row)
        among_items = [key for key in numbering.fact_types if key[::2] == ("item", "item")]
        return keep_edges(graph, {key: np.not_equal(*edges_of(graph, key)) for key in among_items})


@dataclass
class DropFacts(BaseTransform):
    """Removes a share of the facts, drawn at random. Every node and edge type keeps its number.

    With one seed, a larger share removes all that a smaller one does.
    """

    share: float
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 <= self.share <= 1:
            raise InputError(f"the share of facts to drop must be from 0 to 1, not {self.share}")

    def forward(self, data: HeteroData) -> HeteroData:
        edges = {key: edges_of(data, key) for key in numbering_of(data).fact_types}
        # Repeats of a fact have one number, and so go with it.
        numbers = [groups(head << 32 | tail) for head, tail in edges.values()]
        starts = np.cumsum([0, *(number.max(initial=-1) + 1 for number in numbers)])
        kept = np.ones(starts[-1], bool)
        order = np.random.default_rng(self.seed).permutation(len(kept))
        kept[order[: round(self.share * len(kept))]] = False
        masks = (kept[start + number] for start, number in zip(starts, numbers, strict=False))
        return keep_edges(data, dict(zip(edges, masks, strict=True)))


def shuffle_facts(corpus: C, seed: int = 0) -> C:
    """`ShuffleFacts` of a data set: the control for any claim that a graph helps."""
    graph = ShuffleFacts(seed)(corpus.graph)
    return corpus.rebuild(facts=Facts.of(graph, corpus.numbering, corpus.relations))


def drop_facts(corpus: C, share: float, seed: int = 0) -> C:
    """`DropFacts` of a data set."""
    graph, report = DropFacts(share, seed)(corpus.graph), DropReport()
    lost = corpus.graph.num_edges - graph.num_edges
    report.drop(lost, "facts", f"a random share of {share:g}", asked=True)
    return replace(corpus, graph=graph).rebuild(report=corpus.report + report)
