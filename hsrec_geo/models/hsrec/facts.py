"""The term `facts`: paths from the items of a history, through entities, to a candidate."""

from collections import defaultdict
from dataclasses import replace

import torch
from torch import Tensor

from hsrec_geo import nn
from hsrec_geo.loader import Batch
from hsrec_geo.models.base import Domain, State
from hsrec_geo.models.term import Term, Walk
from hsrec_geo.nn.table import lookup
from hsrec_geo.sampler import ItemLinks
from hsrec_geo.sampler.facts import NO_RELATION, inverse


class FactsTerm(Term):
    """Scores paths by `nn.CandidatePaths`. A path from an item to itself is named `repeat`.

    Args:
        channels: Size of a query.
        domain: The facts.
        links: Each item's neighbours. They stay the model's.
    """

    keys: Tensor | None

    def __init__(self, channels: int, domain: Domain, links: ItemLinks) -> None:
        super().__init__()
        facts, linked = domain.facts, int(links.rarity.count_nonzero())
        self.paths = nn.CandidatePaths(channels, 2 * facts.num_relations, facts.num_nodes, linked)
        self.decay = nn.RecencyDecay(domain.num_kinds)
        self.repeat_decay = nn.RecencyDecay(domain.num_kinds)
        self.register_buffer("keys", None, persistent=False)
        self.links: ItemLinks
        self.catalogue: Tensor | None
        vars(self).update(links=links, catalogue=None)  # As a submodule, it would be saved twice.

    def read(self, state: State) -> State:
        batch, links = state.inputs, self.links
        decays = self.decay(*_recency(batch)), self.repeat_decay(*_recency(batch))
        node, gate = event_links(links, batch)
        profile = self.paths(state.query, batch.item, node, gate, links.rarity, *decays)
        return replace(state, profile=profile)

    def prepare(self, items: Tensor) -> None:
        self.keys, self.catalogue = self.paths.keys(items, self.links(items)), items

    def forward(self, state: State, items: Tensor) -> Tensor:
        return self.add_to(
            state.query.new_zeros(*state.query.shape[:2], items.size(-1)), state, items
        )

    def add_to(self, scores: Tensor, state: State, items: Tensor) -> Tensor:
        return (
            scores if state.profile is None else state.profile.add_to(scores, self.keys_of(items))
        )

    def keys_of(self, items: Tensor) -> Tensor:
        """What candidates ``[*]`` look up in a profile, ``[*, K]``."""
        if self.keys is not None and items is self.catalogue:
            return self.keys
        return self.paths.keys(items, self.links(items))

    def parts(self, name: str, state: State, items: Tensor) -> dict[str, Tensor]:
        batch = state.inputs
        gain = self.paths.repeats(state.query, self.repeat_decay(*_recency(batch)))
        same = items.unsqueeze(-1) == batch.item[:, None, None]
        repeat = (same * gain.mT.unsqueeze(2)).sum(3)
        return {name: self(state, items) - repeat, "repeat": repeat}

    def walks(self, state: State, items: Tensor) -> list[dict[Walk, float]]:
        batch, links = state.inputs, self.links
        (node, gate), earlier = event_links(links, batch), batch.item[0]
        decay = self.decay(*_recency(batch))
        event, link, value = self.paths.paths(state.query, node, gate, links.rarity, decay)

        # A path is a node among the links of both a candidate and an event of another item.
        meets = links(items).unsqueeze(2) == node[0, event, link]
        meets &= items.view(-1, 1, 1) != earlier[event]
        candidate, own_link, term = meets.nonzero(as_tuple=True)
        walks = _join(links, earlier[event[term]], link[term], items[candidate], own_link)

        # A walk is found more than once if it is short enough to be cut in two ways, or if its
        # first item is in the history twice.
        paths: list[dict[Walk, float]] = [defaultdict(float) for _ in items]
        for row, walk, part in zip(candidate.tolist(), walks, value[term, 0].tolist(), strict=True):
            paths[row][walk] += part
        return paths


def event_links(links: ItemLinks, batch: Batch) -> tuple[Tensor, Tensor]:
    """The nodes ``[B, L, K]`` that each event links to, and the gate of each link."""
    node = links(batch.item).masked_fill(~batch.real.unsqueeze(2), -1)
    far = lookup(links.via, batch.item) >= 0
    return node, 2 * lookup(links.relation, batch.item) + far


def _recency(batch: Batch) -> tuple[Tensor, Tensor, Tensor, Tensor | None]:
    return batch.time, batch.timed, batch.kind, batch.last


def _join(links: ItemLinks, start: Tensor, out: Tensor, end: Tensor, back: Tensor) -> list[Walk]:
    """The walks along link `out` of the items `start`, then against link `back` of `end`."""
    node, first, last = links.node[start, out], links.via[start, out], links.via[end, back]
    # Two links that pass the same entity already meet there.
    turns = (first == last) & (first >= 0)
    middle = node.masked_fill(turns | (node == start) | (node == end), -1)
    nodes = torch.stack([start, first, middle, last.masked_fill(turns, -1), end], dim=1)

    onward = torch.stack([links.onward[start, out], links.onward[end, back]], dim=1)
    onward = onward.masked_fill(turns.unsqueeze(1), NO_RELATION)
    relations = torch.column_stack([links.relation[start, out], onward, links.relation[end, back]])
    real = relations != NO_RELATION
    relations[:, 2:] = inverse(relations[:, 2:])
    return as_walks(_to_front(nodes, nodes >= 0), _to_front(relations, real))


def _to_front(rows: Tensor, real: Tensor) -> Tensor:
    return rows.gather(1, (~real).argsort(dim=1, stable=True))


def as_walks(nodes: Tensor, relations: Tensor) -> list[Walk]:
    """Rows that are padded on the right, as tuples."""
    rows = zip(nodes.tolist(), relations.tolist(), (nodes >= 0).sum(1).tolist(), strict=True)
    return [(tuple(stops[:count]), tuple(steps[: count - 1])) for stops, steps, count in rows]
