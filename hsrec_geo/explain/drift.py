"""How a user's interests change along their history (HSRec, figure 1)."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hsrec_geo.explain.explanation import PastEvent
from hsrec_geo.explain.path import Node, Relation


@dataclass(frozen=True)
class Interest:
    """An entity that joins a user's choices to their earlier ones.

    Args:
        entity: The entity.
        relation: The relation by which a path first reached it.
        share: Its share of the attention around each event, oldest first.
    """

    entity: Node
    relation: Relation
    share: tuple[float, ...]


def interest_drift(history: Sequence[PastEvent], limit: int = 8) -> list[Interest]:
    """The ``limit`` entities with the most attention, from the earliest interest to the latest.

    A path's attention is divided equally among its entities. Each share is then averaged over
    the events nearby, up to a tenth of the history away, so that a long history shows trends.
    """
    shares: dict[Node, NDArray[np.float64]] = defaultdict(lambda: np.zeros(len(history)))
    relations: dict[Node, Relation] = {}
    for position, event in enumerate(history):
        for path in event.paths:
            steps = zip(path.nodes[1:], path.relations, strict=True)
            entities = {node: hop for node, hop in steps if node.type == "entity"}
            for entity, hop in entities.items():
                shares[entity][position] += path.attention / len(entities)
                relations.setdefault(entity, hop)

    attended = [entity for entity, share in shares.items() if share.any()]
    strongest = sorted(attended, key=lambda entity: -shares[entity].sum())[:limit]
    strongest.sort(key=lambda entity: np.average(np.arange(len(history)), weights=shares[entity]))
    return [Interest(entity, relations[entity], _smooth(shares[entity])) for entity in strongest]


def _smooth(values: NDArray[np.float64]) -> tuple[float, ...]:
    window = np.bartlett(2 * (len(values) // 10) + 3)[1:-1]
    weight = np.convolve(np.ones_like(values), window, mode="same")
    return tuple((np.convolve(values, window, mode="same") / weight).tolist())
