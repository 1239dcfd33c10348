"""Meeting in the middle: the one place where two walks become a path."""

from typing import NamedTuple

import torch
from torch import Tensor

from hsrec_geo.nn.table import lookup
from hsrec_geo.sampler.facts import inverse


class Walks(NamedTuple):
    """``W`` walks of ``K`` hops from the items of ``E`` events of a ``[B, L]`` batch.

    Attributes:
        event: ``[E]``, each event's number ``b * L + l``.
        nodes: ``[E, W, K + 1]``, from the item itself on, and -1 after a dead end.
        relations: ``[E, W, K]``.
    """

    event: Tensor
    nodes: Tensor
    relations: Tensor

    def cut(self, hops: int) -> "Walks":
        """The same walks, up to that hop."""
        return Walks(self.event, self.nodes[..., : hops + 1], self.relations[..., :hops])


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
        The partner's walk and then the later one reversed, as nodes ``[E, W, K + 1]`` and relations
        ``[E, W, K]``, and whether that is a path: they met, and no node repeats ``[E, W]``.
    """
    rows, width = shape

    def key(walks: Walks) -> Tensor:
        """Orders walks by the node reached, then by row, then by position."""
        return walks.event.unsqueeze(1).add(walks.nodes[..., -1], alpha=rows * width)

    offers, order = key(earlier).flatten().sort(stable=True)
    own = key(later)
    first = torch.searchsorted(offers, own - (later.event % width).unsqueeze(1))
    count = torch.searchsorted(offers, own) - first
    pick = (torch.rand_like(count.float()) * count).long() if at_random else count - 1
    partner = lookup(order, (first + pick).clamp(0, len(order) - 1))

    back = later.nodes[..., :-1].flip(2), inverse(later.relations.flip(2))
    nodes = torch.cat([lookup(earlier.nodes.flatten(0, 1), partner), back[0]], dim=2)
    relations = torch.cat([lookup(earlier.relations.flatten(0, 1), partner), back[1]], dim=2)

    one, other = torch.triu_indices(nodes.size(2), nodes.size(2), 1, device=nodes.device)
    simple = (nodes[..., one] != nodes[..., other]).all(2)
    return nodes, relations, (count > 0) & (later.nodes[..., -1] >= 0) & simple
