"""Meeting in the middle: the one place where two walks become a path."""

from itertools import combinations
from typing import NamedTuple

import torch
from torch import Tensor

from hsrec_geo.nn.table import lookup
from hsrec_geo.sampler.facts import inverse


class Walks(NamedTuple):
    """``W`` walks of ``K`` hops from the items of ``E`` events of a ``[B, L]`` batch.

    Events are the last axis: along the short ones, no operation would be vectorised.

    Attributes:
        event: ``[E]``, each event's number ``b * L + l``.
        nodes: ``[K + 1, W, E]``, from the item itself on, and -1 after a dead end.
        relations: ``[K, W, E]``.
    """

    event: Tensor
    nodes: Tensor
    relations: Tensor

    def cut(self, hops: int) -> "Walks":
        """The same walks, up to that hop."""
        if hops == len(self.relations):
            return self
        return Walks(self.event, self.nodes[: hops + 1], self.relations[:hops])


def join(
    earlier: Walks, later: Walks, shape: torch.Size, at_random: bool
) -> tuple[Tensor, Tensor, Tensor]:
    """Gives each `later` walk one partner that ends at the same node, from earlier in its row.

    Args:
        earlier: The walks on offer.
        later: The walks that seek a partner.
        shape: ``[B, L]``.
        at_random: Whether any partner is taken, or the nearest.

    Returns:
        The partner's walk and then the later one reversed, as nodes ``[K + 1, W, E]`` and relations
        ``[K, W, E]``, and whether that is a path: they met, and no node repeats ``[W, E]``.
    """
    rows, width = shape

    def key(walks: Walks) -> Tensor:
        """Orders walks by the node reached, then by row, then by position."""
        return walks.event.add(walks.nodes[-1], alpha=rows * width)

    own = key(later)
    offers, order = key(earlier).flatten().sort(stable=True)
    if earlier is later:
        # Each walk is itself among the offers, so the sort has already done the search.
        place = torch.empty_like(order).scatter_(0, order, _numbers(order)).view_as(own)
        first, stop = (lookup(_run_starts(keys), place) for keys in (offers // width, offers))
    else:
        first, stop = (torch.searchsorted(offers, x) for x in (own - later.event % width, own))
    count = stop - first
    pick = stop - 1
    if at_random:
        pick = first + (torch.rand(own.T.shape, device=own.device).T * count).long()
    partner = lookup(order, pick.clamp_(0, len(order) - 1))

    nodes = torch.cat([columns(earlier.nodes, partner), later.nodes[:-1].flip(0)])
    relations = torch.cat([columns(earlier.relations, partner), inverse(later.relations.flip(0))])
    found = (count > 0) & (later.nodes[-1] >= 0)
    for one, other in combinations(nodes, 2):
        found &= one != other
    return nodes, relations, found


def columns(hops: Tensor, index: Tensor) -> Tensor:
    """``[K, *]``, those of the walks ``[K, W, E]`` whose numbers ``w * E + e`` are in `index`."""
    flat = hops.flatten(1).gather(1, index.flatten().expand(len(hops), -1))
    return flat.view(len(hops), *index.shape)


def _numbers(values: Tensor) -> Tensor:
    return torch.arange(len(values), device=values.device)


def _run_starts(values: Tensor) -> Tensor:
    """For each of the sorted `values`, the place of the first one that equals it.

    Unlike `place_in_run`, it needs no binary search, which is slow on the CPU.
    """
    new = values.diff(prepend=values[:1] - 1).clamp_(max=1)
    run = new.cumsum(0)
    # Runs count from 1, which leaves entry 0 to take all that starts none.
    return lookup(run.new_empty(len(run) + 1).scatter_(0, run * new, _numbers(run)), run)
