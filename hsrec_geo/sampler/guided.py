"""Walks that follow given relations, or pass through other users' earlier events."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from hsrec_geo.sampler.events import EventGraph
from hsrec_geo.sampler.facts import NO_RELATION, FactGraph, inverse


class GuidedWalker(torch.nn.Module):
    """Draws each hop uniformly among the edges that are allowed, so that no draw is wasted.

    A node's edges are sorted by *slot*: facts by relation, then events by time. What a hop may take
    is thus one run of them, which two binary searches find, whatever the node's degree.

    In evaluation mode, the random numbers are those stored for the item where a walk starts.

    Args:
        facts: The facts to walk on.
        events: The events to walk on, if any. They and their users are numbered after the facts.
        num_walks: Walks from each item.
        max_hops: Most hops in a walk.
        generator: Fixes the stored numbers.

    Shapes:
        - input: items ``[E]``; the relation id of each of ``K`` hops, or None for any; the moment
          ``[E]`` before which an event must lie
        - output: nodes ``[K + 1, W, E]``, from the item on, and relations ``[K, W, E]``
    """

    key: Tensor
    col: Tensor
    relation: Tensor
    draws: Tensor

    def __init__(
        self,
        facts: FactGraph,
        events: EventGraph | None,
        num_walks: int,
        max_hops: int,
        generator: torch.Generator,
    ) -> None:
        super().__init__()
        self.event_slot = self.num_slots = facts.num_relations
        head = torch.repeat_interleave(facts.rowptr.diff())
        edges = [torch.stack([head, facts.relation, facts.col, facts.relation])]
        if events is not None:
            self.num_slots += len(events.clock)
            user, slot = events.user + facts.num_nodes, events.moment + self.event_slot
            chose = torch.full_like(user, facts.num_relations)
            edges.append(torch.stack([user, slot, events.item, chose]).to(head.device))
            edges.append(torch.stack([events.item, slot, user, inverse(chose)]).to(head.device))
        head, slot, col, relation = torch.cat(edges, dim=1)
        key, order = (head * self.num_slots + slot).sort(stable=True)
        self.register_buffer("key", key, persistent=False)
        # Edge -1 is where a walk goes from a dead end.
        col = F.pad(col[order], (0, 1), value=-1)
        relation = F.pad(relation[order], (0, 1), value=NO_RELATION)
        self.register_buffer("col", col, persistent=False)
        self.register_buffer("relation", relation, persistent=False)
        draws = torch.randint(2**62, (facts.num_items, num_walks, max_hops), generator=generator)
        self.register_buffer("draws", draws.to(key.device))

    def forward(
        self, item: Tensor, hops: Sequence[int | None], before: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        draws = self.draws[item, :, : len(hops)]
        if self.training:
            draws = torch.randint_like(draws, 2**62)
        draws = draws.permute(2, 1, 0).contiguous()
        nodes, edges = [item.expand(draws.size(1), -1)], torch.empty_like(draws)
        for number, relation in enumerate(hops):
            first, count = self._run(nodes[-1], relation, before)
            edge = torch.where(count > 0, first + draws[number] % count.clamp(min=1), -1)
            edges[number] = edge
            nodes.append(self.col[edge])
        return torch.stack(nodes), self.relation[edges]

    def degree(self, node: Tensor, before: Tensor | None) -> Tensor:
        """How many edges nodes ``[*, E]`` had before moments ``[E]``."""
        return self._run(node, None, before)[1]

    def _run(
        self, node: Tensor, relation: int | None, before: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """The first of the edges that nodes ``[*, E]`` may take, and their number."""
        end: Tensor | int = self.event_slot + (0 if before is None else before)
        if relation is not None and relation < self.event_slot:
            start, end = relation, relation + 1
        else:
            start = 0 if relation is None else self.event_slot
        base = (node * self.num_slots).contiguous()
        first = torch.searchsorted(self.key, base + start)
        return first, torch.searchsorted(self.key, base + end) - first
