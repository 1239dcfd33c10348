"""Scores for the paths that lead from a history to each candidate."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from hsrec_geo.nn.bag import add_rows_, sum_rows
from hsrec_geo.nn.growth import Growth
from hsrec_geo.nn.shapes import active_index, distinct, locate, shapes_are_fixed
from hsrec_geo.nn.table import lookup

_BLOCK = 2**13
"""Most candidates that gather at once, so that their keys and scores stay in the caches."""


@dataclass(frozen=True)
class PathProfile:
    """What a batch of histories offers to any candidate that is linked to a node.

    Entry `e` says: at each of the ``Q`` queries of history `row[e]`, a candidate that holds
    `key[e]` gains `value[e]`. Keys are whole numbers below `num_keys`; -1 matches nothing. If it is
    known, `num_linked` bounds the distinct nodes among all candidates' links.
    """

    row: Tensor
    key: Tensor
    value: Tensor
    num_rows: int
    num_keys: int
    num_linked: int | None = None

    def score(self, keys: Tensor) -> Tensor:
        """Scores ``[B, Q, N]`` of candidates with `keys` ``[N, K]`` or ``[B, Q, N, K]``."""
        shape = self.num_rows, self.value.size(1), keys.size(-2)
        return self.add_to(self.value.new_zeros(shape), keys)

    def add_to(self, scores: Tensor, keys: Tensor) -> Tensor:
        """Adds `score` to `scores`, in place."""
        if keys.dim() > 2:
            return scores.add_(self._score_each(keys))
        if self.num_rows == self.value.size(1) == 1 and not shapes_are_fixed():
            return scores.add_(self._score_alone(keys))
        return self._add_shared(scores, keys)

    def _score_alone(self, keys: Tensor) -> Tensor:
        # With one query, a table over all keys is small. Key -1 reads its spare last entry.
        table = self.value.new_zeros(self.num_keys + 1).index_add_(0, self.key, self.value[:, 0])
        return table.take(keys).sum(1).view(1, 1, -1)

    def _add_shared(self, scores: Tensor, keys: Tensor) -> Tensor:
        # A dense table over only those keys that both sides hold. Candidates gather from it, so
        # a key costs the same however many of them hold it.
        common = self._common(keys)
        slot = locate(self.key, common, self.num_keys)
        entry, queries = active_index(slot >= 0), self.value.size(1)
        # Slot -1, of an entry that no candidate wants, goes to a spare first row.
        table = self.value.new_zeros((len(common) + 1) * self.num_rows, queries)
        cell = (slot[entry] + 1) * self.num_rows + self.row[entry]
        add_rows_(table, cell, lookup(self.value, entry))

        def gathered(block: Tensor) -> Tensor:
            found = locate(block, common, self.num_keys)
            total = sum_rows(table.view(len(common) + 1, -1), found + 1, found >= 0).T
            # The CPU copies a transposed matrix in tiles, which is twice as fast as adding it.
            return (total.contiguous() if total.is_cpu else total).unflatten(0, scores.shape[:2])

        if shapes_are_fixed() or len(keys) <= _BLOCK:
            return scores.add_(gathered(keys))
        for first in range(0, len(keys), _BLOCK):
            scores[..., first : first + _BLOCK].add_(gathered(keys[first : first + _BLOCK]))
        return scores

    def _common(self, keys: Tensor) -> Tensor:
        if shapes_are_fixed():
            # With the spare row that makes a multiple of 8, which tensor cores need.
            most = self.num_linked and (self.num_linked + len(keys) + 8) // 8 * 8 + 7
            return distinct(keys, most)[0]
        # Equal keys get the same place, so just one of them finds its own. That needs no sort.
        place = locate(self.key, self.key, self.num_keys)
        held = self.key[place == torch.arange(len(place), device=place.device)]
        if len(keys) > _BLOCK:
            return held  # So many candidates hold nearly every key.
        return held[locate(held, keys.flatten(), self.num_keys) >= 0]

    def _score_each(self, keys: Tensor) -> Tensor:
        held, slot = distinct(self.row * (self.num_keys + 1) + self.key + 1)
        table = self.value.new_zeros(len(held), self.value.size(1)).index_add_(0, slot, self.value)

        _, queries, candidates, links = keys.shape
        link = active_index(keys >= 0)
        key, target = keys.flatten()[link], link // links
        row, query = target // (queries * candidates), target // candidates % queries
        sought = row * (self.num_keys + 1) + key + 1
        place = torch.searchsorted(held, sought).clamp(max=len(held) - 1)
        gain = lookup(table.flatten(), place * queries + query) * (held[place] == sought)
        total = gain.new_zeros(keys.shape[:3].numel()).index_add_(0, target, gain)
        return total.view(keys.shape[:3])


class CandidatePaths(torch.nn.Module):
    r"""Scores the paths from the events of a history to a candidate.

    Every item has a short list of neighbours, its *links*. A node on the lists of both the
    candidate :math:`i` and the item of event :math:`j` is a path, and

    .. math:: s_i = \sum_{j:\, i_j \ne i} \; \sum_{n \in N(i_j) \cap N(i)}
        g_{r(j, n)}(\mathbf{h}) \, \delta_j \, w_n
        + \sum_{j:\, i_j = i} g_\text{repeat}(\mathbf{h}) \, \rho_j

    The gates :math:`g` are linear in the query :math:`\mathbf{h}`, and :math:`w_n` is the node's
    IDF times a learned factor. The score is a sum, so each path's share of it is exact.

    Args:
        channels: Size of a query.
        num_relations: Number of relation ids.
        num_nodes: Number of nodes. Items come first among them.
        num_linked: At most how many of them are on any list. It saves memory under `fixed_shapes`.
    """

    def __init__(
        self, channels: int, num_relations: int, num_nodes: int, num_linked: int | None = None
    ) -> None:
        super().__init__()
        self.num_linked = num_linked
        self.gate = torch.nn.Linear(channels, num_relations)
        self.repeat_gate = torch.nn.Linear(channels, 1)
        self.gain = torch.nn.Parameter(torch.empty(num_nodes))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        for parameter in self.parameters():
            torch.nn.init.zeros_(parameter)

    def grow(self, old: Self, growth: Growth) -> None:
        growth.move_rows(self.gain, old.gain)

    def forward(
        self,
        query: Tensor,
        item: Tensor,
        node: Tensor,
        relation: Tensor,
        rarity: Tensor,
        decay: Tensor,
        repeat_decay: Tensor,
    ) -> PathProfile:
        """The profile of a batch of histories; score candidates with `profile.score(keys(...))`.

        Args:
            query: ``[B, Q, C]``.
            item: The item of each event ``[B, L]``.
            node: The nodes that it links to ``[B, L, K]``, where -1 is none.
            relation: The relation of each link ``[B, L, K]``.
            rarity: The fixed part of each node's weight, its IDF ``[V]``.
            decay: How much each event counts for paths at each query ``[B, L, Q]``.
            repeat_decay: The same, for repeats.
        """
        rows, length = item.shape
        event, link, value = self.paths(query, node, relation, rarity, decay)
        # An item shares every link with itself. Its own key takes those paths back.
        own = self.repeats(query, repeat_decay).flatten(0, 1)
        own = own - add_rows_(torch.zeros_like(own), event, value)
        every_event = torch.arange(rows * length, device=item.device)
        return PathProfile(
            row=torch.cat([event, every_event]) // length,
            key=torch.cat([node.flatten(0, 1)[event, link], len(self.gain) + item.flatten()]),
            value=torch.cat([value, own]),
            num_rows=rows,
            num_keys=2 * len(self.gain),
            num_linked=self.num_linked,
        )

    def keys(self, item: Tensor, node: Tensor) -> Tensor:
        """What candidates ``[*]`` with links ``[*, K]`` look up in a profile: ``[*, K + 1]``."""
        return torch.cat([node, len(self.gain) + item.unsqueeze(-1)], dim=-1)

    def paths(
        self, query: Tensor, node: Tensor, relation: Tensor, rarity: Tensor, decay: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Each link's event (of ``B * L``), place (of ``K``) and worth at every query."""
        _, length, links = node.shape
        place = active_index(node >= 0)
        event, link = place // links, place % links
        node, relation = node.flatten()[place], relation.flatten()[place]
        gates = self.gate(query).mT.flatten(0, 1)
        gate = lookup(gates, event // length * self.gate.out_features + relation)
        weight = rarity[node] * lookup(self.gain, node.clamp(min=0)).exp() * (node >= 0)
        return event, link, gate * lookup(decay.flatten(0, 1), event) * weight.unsqueeze(1)

    def repeats(self, query: Tensor, decay: Tensor) -> Tensor:
        """What each event adds to the score of its own item: ``[B, L, Q]``."""
        return self.repeat_gate(query).mT * decay
