"""Paths from a user to an item, through something that they did earlier."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, takewhile

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric.utils import cumsum

from hsrec_geo.errors import InputError
from hsrec_geo.nn.shapes import shapes_are_fixed, worthwhile
from hsrec_geo.sampler.batch import PathBatch
from hsrec_geo.sampler.events import EventGraph
from hsrec_geo.sampler.facts import INTERACTS, NO_RELATION, FactGraph, inverse
from hsrec_geo.sampler.guided import GuidedWalker
from hsrec_geo.sampler.join import Walks, join
from hsrec_geo.sampler.steps import Path, Route, Step, Steps
from hsrec_geo.sampler.walks import random_walks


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
        relations: The facts that paths may follow, in either direction. By default, all.
        metapaths: The only shapes that a path may have, each as its steps from the user on, such as
            ``["interact", "director", "rev_director"]``. Each gets `num_walks` walks of its own.
        events: The training events, for `between` and for paths through other users.
        through_users: Whether paths may also pass through someone else's strictly earlier events.
            With `metapaths`, those decide.

    Attributes:
        num_nodes: Number of node ids in a path after its user.
        num_relations: Number of relation ids.

    Shapes:
        - input: users ``[B]``, their items in time order ``[B, L]``, padded on the right, and the
          number of real events in each row ``[B]``; for paths through other users, also the events'
          times ``[B, L]``, in the unit of `events`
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
        *,
        relations: Iterable[Step] | None = None,
        metapaths: Iterable[Sequence[Step]] | None = None,
        events: EventGraph | None = None,
        through_users: bool = False,
    ) -> None:
        super().__init__()
        if max_hops < 3:
            raise InputError("max_hops must be at least 3: user, earlier item, entity, item")
        if num_walks < 1 or (num_paths is not None and num_paths < 1):
            raise InputError("num_walks and num_paths must be at least 1")
        if relations is not None and metapaths is not None:
            raise InputError(
                "give relations or metapaths, not both: a metapath names its relations"
            )
        self.steps = Steps(facts)
        self.facts = facts if relations is None else facts.only(self.steps.both_ways(relations))
        self.num_paths, self.max_hops, self.num_walks = num_paths, max_hops, num_walks
        # On a bipartite graph, two items are always an even number of facts apart.
        self.spans = range(2, max_hops, 2) if facts.bipartite else range(1, max_hops)

        self.routes = [] if metapaths is None else self.steps.routes(metapaths, max_hops)
        if self.routes:
            through_users = max(map(max, self.routes)) >= facts.num_relations
        if through_users and events is None:
            raise InputError("paths through other users need events=EventGraph(graph, train)")
        if events is not None:
            _check("item", events.item, facts.num_items)
        self.events, self.through_users = events, through_users
        others = events if through_users else None
        self.num_nodes = facts.num_nodes + (0 if others is None else others.num_users)
        self.num_relations = facts.num_relations + 2 * through_users

        generator = torch.Generator().manual_seed(seed)
        nodes, steps = self._draw(torch.arange(facts.num_items, device=facts.col.device), generator)
        self.register_buffer("walk_nodes", nodes)
        self.register_buffer("walk_relations", steps)
        self.register_buffer("degree", self.facts.rowptr.diff())
        self.walker = None
        if self.routes or through_users:
            self.walker = GuidedWalker(self.facts, others, num_walks, max_hops - 1, generator)

    def forward(
        self, user: Tensor, item: Tensor, length: Tensor, time: Tensor | None = None
    ) -> PathBatch:
        width = item.size(1)
        event = worthwhile(torch.arange(width, device=item.device) < length.unsqueeze(1))
        user, before = user[event // width], None
        if self.events is not None and self.through_users:
            if time is None or time.shape != item.shape:
                raise InputError("paths through other users need the time of each event, [B, L]")
            before = self.events.moment_of(time.flatten()[event])
        nodes, relations, keep = self._search(user, item, event, event, before)

        # The first slot of an event that kept nothing becomes its direct path.
        direct = ~keep.any(1, keepdim=True)
        keep[:, :1] |= direct
        alone = F.pad(item.flatten()[event].unsqueeze(1), (0, self.max_hops - 1), value=-1)
        nodes[:, 0] = torch.where(direct, alone, nodes[:, 0])
        relations[:, 0].masked_fill_(direct, NO_RELATION)

        count = event.new_zeros(item.numel()).index_copy_(0, event, keep.sum(1))
        return self._pack(user, nodes, relations, keep, count)

    def between(
        self, user: Tensor, item: Tensor, time: Tensor | int | None = None, max_length: int = 50
    ) -> PathBatch:
        """Paths between any users and items, by pair. The arguments broadcast, and are flattened.

        A pair that no path joins gets none. An event of the pair itself is never a path.

        Args:
            user: User numbers.
            item: Item numbers.
            time: Only strictly earlier events are used, the user's own and those of others.
                By default, all of `events`.
            max_length: How many of the user's latest events a path may start with.
        """
        if (events := self.events) is None:
            raise InputError("pair queries need PathSampler(..., events=EventGraph(graph, train))")
        if max_length < 1:
            raise InputError("max_length must be at least 1")
        _check("user", user, events.num_users)
        _check("item", item, self.facts.num_items)
        before = user.new_full((), len(events.clock), dtype=torch.int64)
        if time is not None:
            before = events.moment_of(torch.as_tensor(time, device=user.device))
        pairs = torch.broadcast_tensors(user.long(), item.long(), before)
        user, item, before = (part.flatten() for part in pairs)

        # Each pair becomes a history whose last event, the only one asked about, is its item.
        history, length = events.latest(user, before, max_length)
        last = length.unsqueeze(1)
        history = F.pad(history, (0, 1)).scatter_(1, last, item.unsqueeze(1))
        offered = worthwhile(torch.arange(max_length + 1, device=user.device) <= last)
        asked = torch.arange(len(user), device=user.device) * (max_length + 1) + length
        nodes, relations, keep = self._search(user, history, offered, asked, before)
        return self._pack(user, nodes, relations, keep, keep.sum(1))

    def describe(self, paths: PathBatch) -> list[list[Path]]:
        """The paths of each event or pair, with typed nodes and named relations."""
        rows = zip(
            paths.nodes.tolist(), paths.relations.tolist(), paths.lengths.tolist(), strict=True
        )
        read = [self.steps.read(nodes[:size], steps[: size - 1]) for nodes, steps, size in rows]
        return [read[start:end] for start, end in pairwise(paths.ptr.tolist())]

    def _search(
        self, user: Tensor, item: Tensor, offered: Tensor, asked: Tensor, before: Tensor | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Paths from the `offered` events of `item` ``[B, L]`` to the `asked` ones ``[E]``.

        `user` and `before` belong to the latter. It returns nodes and relations ``[E, S, H]``, and
        which of those ``S`` slots to keep ``[E, S]``.
        """
        slots = []
        for earlier, later in self._halves(item.flatten(), offered, asked, before):
            nodes, relations, found = join(earlier, later, item.shape, self.training)
            inner, spare = nodes[..., 1:-1], self.max_hops - nodes.size(2)
            if self.walker is not None and self.through_users:
                other = inner - self.facts.num_nodes
                found &= ((other < 0) | (other != user.view(-1, 1, 1))).all(2)
                degree = self.walker.degree(inner, before)
            else:
                degree = self.degree.take(inner)
            cost = torch.where(found, F.pad(degree, (1, 0)).amax(2), torch.inf)
            nodes = F.pad(nodes, (0, spare), value=-1)
            slots.append((nodes, F.pad(relations, (0, spare + 1), value=NO_RELATION), cost))
        nodes, relations, cost = (torch.cat(part, dim=1) for part in zip(*slots, strict=True))
        return nodes, relations, self._choose(nodes, relations, cost)

    def _halves(
        self, item: Tensor, offered: Tensor, asked: Tensor, before: Tensor | None
    ) -> Iterator[tuple[Walks, Walks]]:
        """The walks to join, for each shape of path.

        An earlier half serves many later events, each at its own time. So only the later half,
        which is drawn as of that time, passes through other users.
        """

        def guided(event: Tensor, hops: Sequence[int | None], before: Tensor | None) -> Walks:
            assert self.walker is not None
            return Walks(event, *self.walker(item[event], hops, before))

        for route in self.routes:
            early, late = self._halve(route)
            yield guided(offered, early, None), guided(asked, late, before)
        if self.routes:
            return
        earlier = self._walk(item, offered)
        later = earlier if asked is offered else self._walk(item, asked)
        for span in self.spans:
            yield earlier.cut(span - span // 2), later.cut(span // 2)
        if self.through_users:
            later = guided(asked, [None] * self.spans[-1], before)
            yield from ((earlier.cut(0), later.cut(span)) for span in self.spans if span > 1)

    def _halve(self, route: Route) -> tuple[Route, Route]:
        """The hops from either end: to the middle, or to the first event if that comes sooner."""
        half = route[: (len(route) + 1) // 2]
        early = tuple(takewhile(lambda step: step < self.facts.num_relations, half))
        return early, tuple(inverse(step) for step in reversed(route[len(early) :]))

    def _walk(self, item: Tensor, event: Tensor) -> Walks:
        item = item[event]
        if self.training:
            nodes, relations = self._draw(item)
        else:
            nodes, relations = self.walk_nodes[item], self.walk_relations[item]
        start = item.view(-1, 1, 1).expand(-1, self.num_walks, 1)
        return Walks(event, torch.cat([start, nodes], dim=2), relations)

    def _draw(
        self, item: Tensor, generator: torch.Generator | None = None
    ) -> tuple[Tensor, Tensor]:
        shape = len(item), self.num_walks, self.max_hops // 2
        start = item.repeat_interleave(self.num_walks)
        nodes, relations = random_walks(self.facts, start, shape[2], generator)
        return nodes.view(shape), relations.view(shape)

    def _choose(self, nodes: Tensor, relations: Tensor, cost: Tensor) -> Tensor:
        """Marks each event's cheapest distinct paths. Slots are few, so all pairs are compared."""
        slots = cost.size(1)
        before = torch.ones(slots, slots, dtype=torch.bool, device=cost.device).tril(-1)
        tokens = nodes * self.num_relations + relations
        found = cost.isfinite()
        same = (tokens.unsqueeze(2) == tokens.unsqueeze(1)).all(3)
        keep = found & ~(same & before & found.unsqueeze(1)).any(2)
        if self.num_paths is None:
            return keep
        mine, theirs = cost.unsqueeze(2), cost.unsqueeze(1)
        ahead = torch.where(before, theirs <= mine, theirs < mine) & keep.unsqueeze(1)
        return keep & (ahead.sum(2) < self.num_paths)

    def _pack(
        self, user: Tensor, nodes: Tensor, relations: Tensor, keep: Tensor, count: Tensor
    ) -> PathBatch:
        """Lists the slots that are kept. `count` is their number for each entry of `ptr`."""
        if shapes_are_fixed():
            room = min(self.num_paths or keep.size(1), keep.size(1))
            owner, slot = keep.nonzero_static(size=room * len(keep), fill_value=0).unbind(1)
            count = torch.cat([count, room - count])
        else:
            owner, slot = keep.nonzero(as_tuple=True)
        nodes, relations = nodes[owner, slot], relations[owner, slot]
        return PathBatch(
            nodes=torch.cat([user[owner].unsqueeze(1), nodes], dim=1),
            relations=F.pad(relations, (1, 0), value=INTERACTS),
            lengths=(nodes >= 0).sum(1) + 1,
            ptr=cumsum(count),
        )


def _check(kind: str, number: Tensor, count: int) -> None:
    if number.is_floating_point():
        raise InputError(f"{kind} numbers must be integers, not {number.dtype}")
    if not shapes_are_fixed() and len(wrong := number[(number < 0) | (number >= count)]):
        raise InputError(f"there is no {kind} {int(wrong[0])} among the graph's {count}")
