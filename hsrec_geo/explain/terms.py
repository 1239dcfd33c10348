"""The terms of an HSRec score, as walks through the graph. Only this file looks inside a model."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from hsrec_geo.loader import Batch
from hsrec_geo.models import HSRec, Model
from hsrec_geo.sampler import FactGraph, ItemLinks


class Walk(NamedTuple):
    """Nodes from an earlier item to a later one, and the relations between, as in `FactGraph`."""

    nodes: tuple[int, ...]
    relations: tuple[int, ...]


@dataclass(frozen=True)
class Terms:
    """What the graph did for one history.

    Attributes:
        facts: What the numbers in a walk mean. None if the model reads no graph.
        paths: For each candidate, what each walk adds to its score. None if walks add nothing.
        repeats: For each candidate, what it gains by being in the history.
        attended: For each event that the model read, the walks to its item and their weights.
    """

    facts: FactGraph | None
    paths: list[dict[Walk, float]] | None
    repeats: list[float]
    attended: list[dict[Walk, float]]


@torch.no_grad()
def read_terms(model: Model, batch: Batch, items: Tensor) -> Terms:
    """The terms of the scores of `items` ``[N]``, for the one history in `batch`."""
    no_repeats = [0.0] * len(items)
    if not isinstance(model, HSRec):
        return Terms(None, None, no_repeats, [{} for _ in batch.item[0]])
    facts, attended = model.sampler.facts, _attended(model, batch)
    if model.candidate_paths is None:
        return Terms(facts, None, no_repeats, attended)

    query, earlier = model.encode(batch).query, batch.item[0]
    recency = batch.time, batch.timed, batch.kind, batch.last
    node, gate = model.event_links(batch)
    event, link, value = model.candidate_paths.paths(
        query, node, gate, model.links.rarity, model.decay(*recency)
    )
    repeat = model.candidate_paths.repeats(query, model.repeat_decay(*recency)).flatten()
    repeats = ((items.unsqueeze(1) == earlier) * repeat).sum(1).tolist()

    # A path is a node among the links of both a candidate and an event of another item.
    meets = model.links(items).unsqueeze(2) == node[0, event, link]
    meets &= items.view(-1, 1, 1) != earlier[event]
    candidate, own_link, term = meets.nonzero(as_tuple=True)
    outward = _routes(model.links, earlier[event[term]], link[term])
    inward = _routes(model.links, items[candidate], own_link)

    paths: list[dict[Walk, float]] = [defaultdict(float) for _ in items]
    amounts = value[term, 0].tolist()
    for row, out, back, amount in zip(candidate.tolist(), outward, inward, amounts, strict=True):
        paths[row][_join(out, back)] += amount
    return Terms(facts, paths, repeats, attended)


def _attended(model: HSRec, batch: Batch) -> list[dict[Walk, float]]:
    _, paths, weight = model.read_paths(batch)
    event = torch.repeat_interleave(paths.ptr.diff())
    attended: list[dict[Walk, float]] = [{} for _ in batch.item[0]]
    columns = event, paths.nodes, paths.relations, paths.lengths, weight
    for row, nodes, relations, length, share in zip(*(x.tolist() for x in columns), strict=True):
        attended[row][Walk(tuple(nodes[1:length]), tuple(relations[1 : length - 1]))] = share
    return attended


def _routes(links: ItemLinks, item: Tensor, place: Tensor) -> list[Walk]:
    """The walk from each item to the node at that place among its links."""
    tables = links.relation, links.via, links.onward, links.node
    rows = torch.stack([item, *(table[item, place] for table in tables)], dim=1).tolist()
    return [_route(*row) for row in rows]


def _route(item: int, relation: int, via: int, onward: int, node: int) -> Walk:
    if node == item:
        return Walk((item,), ())
    if via < 0:
        return Walk((item, node), (relation,))
    return Walk((item, via, node), (relation, onward))


def _join(out: Walk, back: Walk) -> Walk:
    """One walk, then the other in reverse. If both pass the same entity, they turn there."""
    if len(out.nodes) == 3 and out.nodes[1:] == back.nodes[1:]:
        out, back = (Walk(walk.nodes[:2], walk.relations[:1]) for walk in (out, back))
    inverses = tuple(relation ^ 1 for relation in reversed(back.relations))
    return Walk(out.nodes + back.nodes[-2::-1], out.relations + inverses)
