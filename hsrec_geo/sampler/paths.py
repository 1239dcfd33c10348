"""Paths from a user to an item, through something that they did earlier."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import pairwise, takewhile
from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor

from hsrec_geo.errors import InputError
from hsrec_geo.nn.growth import Growth
from hsrec_geo.nn.shapes import active_index, shapes_are_fixed
from hsrec_geo.nn.table import lookup
from hsrec_geo.sampler.batch import PathBatch
from hsrec_geo.sampler.events import EventGraph
from hsrec_geo.sampler.facts import INTERACTS, NO_RELATION, FactGraph, inverse
from hsrec_geo.sampler.guided import GuidedWalker
from hsrec_geo.sampler.hops import Hop, Hops, Path, Route
from hsrec_geo.sampler.join import Walks, columns, join
from hsrec_geo.sampler.walks import random_walks

_VAST = 2**40
"""More than any degree. A path's merit is this less that of its busiest node; no path has 0."""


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
        metapaths: The only shapes that a path may have, each as its hops from the user on, such as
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
        relations: Iterable[Hop] | None = None,
        metapaths: Iterable[Sequence[Hop]] | None = None,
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
        self.hops = Hops(facts)
        self.facts = facts if relations is None else facts.only(self.hops.both_ways(relations))
        self.num_paths, self.max_hops, self.num_walks = num_paths, max_hops, num_walks
        # How many facts apart two items can be. On a bipartite graph, that number is even.
        adjacent = any(source == target == "item" for source, _, target in facts.edge_types)
        self.spans = range(1 if adjacent else 2, max_hops, 2 if facts.bipartite else 1)

        self.routes = [] if metapaths is None else self.hops.routes(metapaths, max_hops)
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
        nodes, taken = self._draw(torch.arange(facts.num_items, device=facts.col.device), generator)
        self.register_buffer("walk_nodes", nodes)
        self.register_buffer("walk_relations", taken)
        self.register_buffer("degree", self.facts.rowptr.diff())
        self.walker = None
        if self.routes or through_users:
            self.walker = GuidedWalker(self.facts, others, num_walks, max_hops - 1, generator)

    def forward(
        self, user: Tensor, item: Tensor, length: Tensor, time: Tensor | None = None
    ) -> PathBatch:
        width = item.size(1)
        event = active_index(torch.arange(width, device=item.device) < length.unsqueeze(1))
        user, before = lookup(user, event // width), None
        if self.events is not None and self.through_users:
            if time is None or time.shape != item.shape:
                raise InputError("paths through other users need the time of each event, [B, L]")
            before = self.events.moment_of(time.flatten()[event])
        nodes, relations, keep = self._search(user, item, event, event, before)

        # The first slot of an event that kept nothing becomes its direct path.
        direct = ~keep.any(0)
        direct = direct & (torch.arange(len(keep), device=item.device) == 0).unsqueeze(1)
        alone = _extend(lookup(item.flatten(), event).view(1, 1, -1), len(nodes) - 1, -1)
        nodes, keep = torch.where(direct, alone, nodes), keep | direct
        relations = relations.masked_fill(direct, NO_RELATION)

        count = event.new_zeros(item.numel()).scatter_(0, event, keep.sum(0))
        return self._pack(user, nodes, relations, keep, count)

    def grow(self, old: Self, growth: Growth) -> None:
        """Without training, the old items keep their walks, and the old nodes their degrees."""
        if growth.frozen:
            self.walk_nodes[growth.kept] = growth.renumber(old.walk_nodes[growth.kept])
            self.walk_relations[growth.kept] = old.walk_relations[growth.kept]
            self.degree[growth.node[old.degree > 0]] = old.degree[old.degree > 0]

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
        offered = active_index(torch.arange(max_length + 1, device=user.device) <= last)
        asked = torch.arange(len(user), device=user.device) * (max_length + 1) + length
        nodes, relations, keep = self._search(user, history, offered, asked, before)
        return self._pack(user, nodes, relations, keep, keep.sum(0))

    def describe(self, paths: PathBatch) -> list[list[Path]]:
        """The paths of each event or pair, with typed nodes and named relations."""
        rows = zip(
            paths.nodes.tolist(), paths.relations.tolist(), paths.lengths.tolist(), strict=True
        )
        read = [self.hops.read(nodes[:size], taken[: size - 1]) for nodes, taken, size in rows]
        return [read[start:end] for start, end in pairwise(paths.ptr.tolist())]

    def _search(
        self, user: Tensor, item: Tensor, offered: Tensor, asked: Tensor, before: Tensor | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Paths from the `offered` events of `item` ``[B, L]`` to the `asked` ones ``[E]``.

        `user` and `before` belong to the latter. It returns nodes and relations ``[H, S, E]``, and
        which of those ``S`` slots to keep ``[S, E]``.
        """
        slots = []
        for earlier, later in self._halves(item.flatten(), offered, asked, before):
            nodes, relations, found = join(earlier, later, item.shape, self.training)
            inner, spare = nodes[1:-1], self.max_hops - len(nodes)
            if self.walker is not None and self.through_users:
                other = inner - self.facts.num_nodes
                found &= ((other < 0) | (other != user)).all(0)
                degree = self.walker.degree(inner, before)
            else:
                degree = lookup(self.degree, inner.clamp(min=0))
            merit = (_VAST - _extend(degree, 1, 0).amax(0)) * found
            relations = _extend(relations, spare + 1, NO_RELATION)
            slots.append((_extend(nodes, spare, -1), relations, merit))
        nodes, relations, merit = (torch.cat(part, dim=-2) for part in zip(*slots, strict=True))
        return nodes, relations, self._choose(nodes, relations, merit)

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
        early = tuple(takewhile(lambda hop: hop < self.facts.num_relations, half))
        return early, tuple(inverse(hop) for hop in reversed(route[len(early) :]))

    def _walk(self, item: Tensor, event: Tensor) -> Walks:
        item = lookup(item, event)
        if self.training:
            drawn = self._draw(item)
        else:
            drawn = lookup(self.walk_nodes, item), lookup(self.walk_relations, item)
        nodes, relations = (part.permute(2, 1, 0).contiguous() for part in drawn)
        return Walks(event, torch.cat([item.expand(1, self.num_walks, -1), nodes]), relations)

    def _draw(
        self, item: Tensor, generator: torch.Generator | None = None
    ) -> tuple[Tensor, Tensor]:
        shape = len(item), self.num_walks, self.max_hops // 2
        start = item.repeat_interleave(self.num_walks)
        nodes, relations = random_walks(self.facts, start, shape[2], generator)
        return nodes.view(shape), relations.view(shape)

    def _choose(self, nodes: Tensor, relations: Tensor, merit: Tensor) -> Tensor:
        """Marks each event's best distinct paths. Among equals, the first slot wins."""
        slots = len(merit)
        # A path as one number: its digits where they fit 64 bits, and otherwise their hash.
        base = (self.num_nodes + 1) * self.num_relations | 1
        tokens = relations.add(nodes, alpha=self.num_relations)
        path = reduce(lambda total, token: token.add(total, alpha=base), tokens)
        left = merit * slots - torch.arange(slots, device=merit.device).unsqueeze(1)
        keep = torch.zeros_like(merit, dtype=torch.bool)
        for _ in range(min(self.num_paths or slots, slots)):
            best = left.amax(0, keepdim=True)
            keep |= left == best.clamp(min=1)
            left *= path != path.gather(0, -best % slots)
        return keep

    def _pack(
        self, user: Tensor, nodes: Tensor, relations: Tensor, keep: Tensor, count: Tensor
    ) -> PathBatch:
        """Lists the slots that are kept. `count` is their number for each entry of `ptr`."""
        by_event = keep.T.contiguous()
        if shapes_are_fixed():
            room = min(self.num_paths or len(keep), len(keep))
            owner, slot = by_event.nonzero_static(size=room * len(user), fill_value=0).unbind(1)
            count = torch.cat([count, room - count])
        else:
            owner, slot = by_event.nonzero(as_tuple=True)
        chosen = owner.add(slot, alpha=len(user))
        nodes = torch.cat([lookup(user, owner).unsqueeze(0), columns(nodes, chosen)])
        relations = F.pad(columns(relations, chosen), (0, 0, 1, 0), value=INTERACTS)
        return PathBatch(
            nodes=nodes.T.contiguous(),
            relations=relations.T.contiguous(),
            lengths=(nodes[1:] >= 0).sum(0) + 1,
            ptr=F.pad(count.cumsum(0), (1, 0)),
        )


def _extend(hops: Tensor, count: int, value: int) -> Tensor:
    """``[K, S, E]`` with `count` further hops of `value`."""
    return F.pad(hops, (0, 0, 0, 0, 0, count), value=value) if count else hops


def _check(kind: str, number: Tensor, count: int) -> None:
    if number.is_floating_point():
        raise InputError(f"{kind} numbers must be integers, not {number.dtype}")
    if not shapes_are_fixed() and len(wrong := number[(number < 0) | (number >= count)]):
        raise InputError(f"there is no {kind} {int(wrong[0])} among the graph's {count}")
