"""Paths from a user to the item of each event, through something that they did earlier."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric.utils import cumsum

from hsrec_geo.nn.shapes import shapes_are_fixed, worthwhile
from hsrec_geo.sampler.facts import INTERACTS, NO_RELATION, FactGraph, inverse
from hsrec_geo.sampler.walks import random_walks


@dataclass(frozen=True)
class PathBatch:
    """The paths of a ``[B, L]`` batch of events, sorted by event.

    Attributes:
        nodes: ``[P, H + 1]``, padded with -1. Column 0 is the user's number, column 1 an item that
            they chose, and the last real column the event's item. All but the user are numbered
            as in `FactGraph`.
        relations: ``[P, H + 1]``, the relation that leaves each node, padded with `NO_RELATION`.
        lengths: ``[P]``, the number of nodes.
        ptr: ``[B * L + 1]``; event ``b * L + l`` owns the paths from its entry to the next.
            Under `fixed_shapes`, as many spare events follow, whose paths only fill the room.
    """

    nodes: Tensor
    relations: Tensor
    lengths: Tensor
    ptr: Tensor


class PathSampler(torch.nn.Module):
    """Draws time-causal paths by meeting in the middle.

    A few short walks start from the item of every event. A walk that reaches a node which a walk
    from an earlier event of the same history also reached makes a path. The cost is that of a
    sort, whatever any node's degree.

    In training mode the walks are fresh at each call, and the earlier event is drawn at random.
    In evaluation mode they are those stored in the module, and the nearest earlier event is taken,
    so that paths depend on the history alone.

    Args:
        facts: The graph to walk on.
        num_paths: Most paths an event, or None for all that are found. Those whose busiest inner
            node has the smallest degree are kept: a shared director says more than a shared genre.
        max_hops: Most edges in a path, counting the one that leaves the user.
        num_walks: Walks from each event.
        seed: Fixes the stored walks.

    Shapes:
        - input: users ``[B]``, their items in time order ``[B, L]``, padded on the right, and the
          number of real events in each row ``[B]``
        - output: a `PathBatch`. An event that no path reaches gets ``user -interact-> item``.
    """

    degree: Tensor
    walk_nodes: Tensor
    walk_relations: Tensor

    def __init__(
        self,
        facts: FactGraph,
        num_paths: int | None = 3,
        max_hops: int = 3,
        num_walks: int = 4,
        seed: int = 0,
    ) -> None:
        super().__init__()
        if max_hops < 3:
            raise ValueError("max_hops must be at least 3: user, earlier item, entity, item")
        self.facts = facts
        self.num_paths, self.max_hops, self.num_walks = num_paths, max_hops, num_walks
        # On a bipartite graph, two items are always an even number of facts apart.
        self.spans = range(2, max_hops, 2) if facts.bipartite else range(1, max_hops)

        every_item = torch.arange(facts.num_items, device=facts.col.device)
        nodes, relations = self._walk(every_item, torch.Generator().manual_seed(seed))
        self.register_buffer("walk_nodes", nodes)
        self.register_buffer("walk_relations", relations)
        self.register_buffer("degree", facts.rowptr.diff())

    def forward(self, user: Tensor, item: Tensor, length: Tensor) -> PathBatch:
        rows, width = item.shape
        real = torch.arange(width, device=item.device) < length.unsqueeze(1)
        event = worthwhile(real)
        item = item.flatten()[event]
        if self.training:
            walk, step = self._walk(item)
        else:
            walk, step = self.walk_nodes[item], self.walk_relations[item]
        walk = torch.cat([item.view(-1, 1, 1).expand(-1, self.num_walks, 1), walk], dim=2)

        joined = [self._join(walk, step, event, width, span) for span in self.spans]
        nodes, relations, cost = (torch.cat(part, dim=1) for part in zip(*joined, strict=True))
        keep = self._choose(nodes, relations, cost)

        # The first slot of an event that kept nothing becomes its direct path.
        direct = ~keep.any(1, keepdim=True)
        keep[:, :1] |= direct
        alone = F.pad(item.unsqueeze(1), (0, self.max_hops - 1), value=-1)
        nodes[:, 0] = torch.where(direct, alone, nodes[:, 0])
        relations[:, 0].masked_fill_(direct, NO_RELATION)

        count = event.new_zeros(rows * width).index_copy_(0, event, keep.sum(1))
        if shapes_are_fixed():
            room = min(self.num_paths or keep.size(1), keep.size(1))
            owner, slot = keep.nonzero_static(size=room * len(keep), fill_value=0).unbind(1)
            count = torch.cat([count, room - count])
        else:
            owner, slot = keep.nonzero(as_tuple=True)
        nodes, owner, relations = nodes[owner, slot], event[owner], relations[owner, slot]
        return PathBatch(
            nodes=torch.cat([user[owner // width].unsqueeze(1), nodes], dim=1),
            relations=F.pad(relations, (1, 0), value=INTERACTS),
            lengths=(nodes >= 0).sum(1) + 1,
            ptr=cumsum(count),
        )

    def _walk(
        self, item: Tensor, generator: torch.Generator | None = None
    ) -> tuple[Tensor, Tensor]:
        shape = len(item), self.num_walks, self.max_hops // 2
        start = item.repeat_interleave(self.num_walks)
        nodes, relations = random_walks(self.facts, start, shape[2], generator)
        return nodes.view(shape), relations.view(shape)

    def _join(
        self, walk: Tensor, step: Tensor, event: Tensor, width: int, span: int
    ) -> tuple[Tensor, Tensor, Tensor]:
        """For each walk, a path of `span` facts from an earlier item, and its cost (inf: none)."""
        late = span // 2
        early = span - late
        row, position = (event // width).unsqueeze(1), (event % width).unsqueeze(1)

        def group(node: Tensor) -> Tensor:
            return (row * (self.facts.num_nodes + 1) + node + 1) * width

        offers, order = (group(walk[..., early]) + position).flatten().sort(stable=True)
        meeting = group(walk[..., late])
        first = torch.searchsorted(offers, meeting)
        count = torch.searchsorted(offers, meeting + position) - first
        pick = (torch.rand_like(count.float()) * count).long() if self.training else count - 1
        partner = order[(first + pick).clamp(0, len(order) - 1)]

        earlier_nodes, earlier_steps = walk.flatten(0, 1)[partner], step.flatten(0, 1)[partner]
        nodes = torch.cat([earlier_nodes[..., : early + 1], walk[..., :late].flip(2)], dim=2)
        relations = torch.cat([earlier_steps[..., :early], inverse(step[..., :late].flip(2))], 2)

        one, other = torch.triu_indices(span + 1, span + 1, 1, device=nodes.device)
        simple = (nodes[..., one] != nodes[..., other]).all(2)
        found = (count > 0) & (nodes[..., early] >= 0) & simple
        busiest = F.pad(self.degree[nodes[..., 1:-1]], (1, 0)).amax(2)
        return (
            F.pad(nodes, (0, self.max_hops - span - 1), value=-1),
            F.pad(relations, (0, self.max_hops - span), value=NO_RELATION),
            torch.where(found, busiest, torch.inf),
        )

    def _choose(self, nodes: Tensor, relations: Tensor, cost: Tensor) -> Tensor:
        """Marks each event's cheapest distinct paths. Slots are few, so all pairs are compared."""
        slots = cost.size(1)
        before = torch.ones(slots, slots, dtype=torch.bool, device=cost.device).tril(-1)
        tokens = nodes * self.facts.num_relations + relations
        found = cost.isfinite()
        same = (tokens.unsqueeze(2) == tokens.unsqueeze(1)).all(3)
        keep = found & ~(same & before & found.unsqueeze(1)).any(2)
        if self.num_paths is None:
            return keep
        mine, theirs = cost.unsqueeze(2), cost.unsqueeze(1)
        ahead = torch.where(before, theirs <= mine, theirs < mine) & keep.unsqueeze(1)
        return keep & (ahead.sum(2) < self.num_paths)
