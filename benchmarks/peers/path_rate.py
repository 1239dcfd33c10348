"""Paths per second from `PathSampler`, and from a breadth-first enumeration with networkx.

    python -m benchmarks.peers.path_rate --data DIR [--name ...]

Both get one training batch: the latest events of random users. For each event they seek the paths
through the facts that lead from an earlier item to its own, with the limits of default `hsrec`.
The enumeration `found` every such path, of which a model would have `kept` a few an event. The
sampler draws only those few, and misses some. Building either graph is not timed.
"""

import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import networkx as nx
import torch

from benchmarks.data_sets import load, options
from benchmarks.records import Result, record_missing
from benchmarks.speed.timing import median_ms
from hsrec_geo.loader import Batch, Histories
from hsrec_geo.models import HSRecConfig
from hsrec_geo.sampler import FactGraph, PathBatch, PathSampler

CONFIG = HSRecConfig()
REPEATS = 50

Route = tuple[int, ...]
"""Nodes and relations in turn, from the event's item back to an earlier one."""


def to_networkx(facts: FactGraph) -> nx.MultiDiGraph:
    """The same edges. An edge's key is the relation that a path follows against it."""
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(range(facts.num_nodes))
    head = torch.repeat_interleave(facts.rowptr.diff())
    for source, target, relation in torch.stack([head, facts.col, facts.relation], 1).tolist():
        graph.add_edge(target, source, key=relation)
    return graph


def breadth_first(graph: nx.MultiDiGraph, item: int, earlier: set[int]) -> Iterator[Route]:
    """Every path that repeats no node. On the last hop, only earlier items are followed."""
    level: list[Route] = [(item,)] if earlier else []
    for hops_left in reversed(range(CONFIG.max_hops - 1)):
        level = [
            (*route, relation, node)
            for route in level
            for node in graph.neighbors(route[-1])
            if (hops_left or node in earlier) and node not in route[::2]
            for relation in graph.get_edge_data(route[-1], node)
        ]
        yield from (route for route in level if route[-1] in earlier)


def enumerated(graph: nx.MultiDiGraph, batch: Batch) -> list[list[Route]]:
    """The paths of each real event."""
    rows = [row[:length] for row, length in zip(batch.item.tolist(), batch.length, strict=True)]
    return [
        list(breadth_first(graph, item, set(row[:position])))
        for row in rows
        for position, item in enumerate(row)
    ]


def sampled(paths: PathBatch, batch: Batch) -> list[list[Route]]:
    """The sampler's paths of each real event, less the direct ones, which use no fact."""
    tokens = torch.stack([paths.nodes, paths.relations], dim=2).flatten(1).tolist()
    ends = (2 * paths.lengths - 1).tolist()
    routes = [tuple(reversed(row[2:end])) for row, end in zip(tokens, ends, strict=True)]
    events = zip(pairwise(paths.ptr.tolist()), batch.real.flatten(), strict=True)
    return [[route for route in routes[a:b] if len(route) > 1] for (a, b), real in events if real]


def summary(routes: list[list[Route]], seconds: float) -> Result:
    """What one side found in that time."""
    return {
        "seconds": seconds,
        "found": sum(map(len, routes)),
        "kept": sum(min(len(own), CONFIG.num_paths) for own in routes),
        "events_reached": sum(map(bool, routes)),
    }


def compare(name: str, root: Path, events: int) -> Result:
    """Times both sides, and checks that every sampled path is among the enumerated."""
    data = load(name, root)
    torch.manual_seed(0)
    histories = Histories.from_graph(data.graph, data.timed, data.split("last-event").train)
    histories = histories[torch.randperm(len(histories))]
    within = histories.length.clamp(max=CONFIG.max_length).cumsum(0) <= events
    batch = histories[within].recent(CONFIG.max_length)

    facts = FactGraph(data.graph)
    limits = {key: getattr(CONFIG, key) for key in ("num_paths", "max_hops", "num_walks")}
    sampler, inputs = PathSampler(facts, **limits), (batch.user, batch.item, batch.length)
    our_seconds = median_ms(lambda _: sampler(*inputs), range(REPEATS))["wall"] / 1000
    ours = sampled(sampler(*inputs), batch)

    graph = to_networkx(facts)
    started = time.perf_counter()
    theirs = enumerated(graph, batch)
    their_seconds = time.perf_counter() - started
    assert all(set(some) <= set(every) for some, every in zip(ours, theirs, strict=True))
    return {
        "settings": limits | {"max_length": CONFIG.max_length},
        "events": len(ours),
        "ours": summary(ours, our_seconds),
        "networkx": summary(theirs, their_seconds) | {"version": nx.__version__},
    }


def main() -> None:
    """Measures and records each data set that has no result."""
    parser = options(__doc__)
    parser.add_argument("--events", type=int, default=2560, help="most events in the batch")
    arguments = parser.parse_args()

    torch.set_num_threads(1)
    for name in arguments.name:
        record_missing(f"path-rate/{name}", compare, name, arguments.data, arguments.events)


if __name__ == "__main__":
    main()
