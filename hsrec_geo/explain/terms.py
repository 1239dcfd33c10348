"""The terms of an HSRec score, as walks through the graph. Only this file looks inside a model."""

from collections import defaultdict
from dataclasses import dataclass

import torch
from torch import Tensor

from hsrec_geo.loader import Batch
from hsrec_geo.models import HSRec, Model, State
from hsrec_geo.sampler import FactGraph, ItemLinks
from hsrec_geo.sampler.facts import NO_RELATION, inverse

Walk = tuple[tuple[int, ...], tuple[int, ...]]
"""The nodes from an earlier item to a later one, and the relations between, as in `FactGraph`."""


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


def read_terms(model: Model, batch: Batch, state: State, items: Tensor) -> Terms:
    """The terms of the scores of `items` ``[N]``, for the one history in `batch` and `state`."""
    no_repeats = [0.0] * len(items)
    if not isinstance(model, HSRec):
        return Terms(None, None, no_repeats, [{} for _ in batch.item[0]])
    facts, attended = model.sampler.facts, _attended(model, batch)
    if model.candidate_paths is None:
        return Terms(facts, None, no_repeats, attended)

    query, earlier = state.query, batch.item[0]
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
    walks = _join(model.links, earlier[event[term]], link[term], items[candidate], own_link)

    # A walk is found more than once if it is short enough to be cut in two ways, or if its first
    # item is in the history twice.
    paths: list[dict[Walk, float]] = [defaultdict(float) for _ in items]
    for row, walk, amount in zip(candidate.tolist(), walks, value[term, 0].tolist(), strict=True):
        paths[row][walk] += amount
    return Terms(facts, paths, repeats, attended)


def _attended(model: HSRec, batch: Batch) -> list[dict[Walk, float]]:
    _, paths, weight = model.read_paths(batch)
    event = torch.repeat_interleave(paths.ptr.diff()).tolist()
    walks = _walks(paths.nodes[:, 1:], paths.relations[:, 1:])
    attended: list[dict[Walk, float]] = [{} for _ in range(batch.item.size(1))]
    for row, walk, share in zip(event, walks, weight.tolist(), strict=True):
        attended[row][walk] = share
    return attended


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
    return _walks(_to_front(nodes, nodes >= 0), _to_front(relations, real))


def _to_front(rows: Tensor, real: Tensor) -> Tensor:
    return rows.gather(1, (~real).argsort(dim=1, stable=True))


def _walks(nodes: Tensor, relations: Tensor) -> list[Walk]:
    """Rows that are padded on the right, as tuples."""
    rows = zip(nodes.tolist(), relations.tolist(), (nodes >= 0).sum(1).tolist(), strict=True)
    return [(tuple(stops[:count]), tuple(steps[: count - 1])) for stops, steps, count in rows]
