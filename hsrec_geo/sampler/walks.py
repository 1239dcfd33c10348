"""Uniform random walks over the facts."""

from importlib import import_module
from importlib.util import find_spec

import torch
from torch import Tensor

from hsrec_geo.nn.shapes import shapes_are_fixed
from hsrec_geo.nn.table import lookup
from hsrec_geo.sampler.facts import NO_RELATION, FactGraph

NATIVE = find_spec("torch_cluster") is not None
"""Whether torch-cluster is installed, and so draws the walks."""


def random_walks(
    facts: FactGraph, start: Tensor, length: int, generator: torch.Generator | None = None
) -> tuple[Tensor, Tensor]:
    """One walk from each node of `start` ``[S]``.

    Args:
        facts: The graph to walk on.
        start: Node numbers.
        length: Number of hops.
        generator: The source of randomness. With one, the walks are the same with and without
            torch-cluster, which can only draw from the global generator.

    Returns:
        The node reached by each hop and the relation taken, both ``[S, length]``. A walk from a
        node without facts is all -1 and `NO_RELATION`.
    """
    # torch-cluster checks nothing: either of these would kill the process.
    if shapes_are_fixed():
        start = start.clamp(0, facts.num_nodes - 1)
    elif len(start) and not 0 <= start.min() <= start.max() < facts.num_nodes:
        raise IndexError(f"a walk must start at one of the graph's {facts.num_nodes} nodes")
    if length == 0 or len(start) == 0 or len(facts.col) == 0:
        shape = len(start), length
        return start.new_full(shape, -1), start.new_full(shape, NO_RELATION)

    start = start.long().contiguous()
    if NATIVE and generator is None and not torch.compiler.is_compiling():
        import_module("torch_cluster")  # It registers its operators, and serving needs none.
        # The operator itself, since its Python wrapper would rebuild the adjacency at each call.
        _, edge = torch.ops.torch_cluster.random_walk(facts.rowptr, facts.col, start, length, 1, 1)
    else:
        edge = _walk_edges(facts, start, length, generator)
    stuck, edge = edge < 0, edge.clamp(min=0)
    node = lookup(facts.col, edge).masked_fill_(stuck, -1)
    return node, lookup(facts.relation, edge).masked_fill_(stuck, NO_RELATION)


def _walk_edges(
    facts: FactGraph, node: Tensor, length: int, generator: torch.Generator | None
) -> Tensor:
    if generator is None:
        draws = torch.randint_like(node.expand(length, -1), 2**62)
    else:
        draws = torch.randint(
            2**62, (length, len(node)), generator=generator, device=generator.device
        )
    edges = []
    for draw in draws.to(node.device):
        first = facts.rowptr[node]
        degree = facts.rowptr[node + 1] - first
        edges.append(torch.where(degree > 0, first + draw % degree.clamp(min=1), -1))
        node = torch.where(degree > 0, facts.col[edges[-1]], node)
    return torch.stack(edges, dim=1)
