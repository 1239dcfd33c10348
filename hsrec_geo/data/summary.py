"""What a person needs to know about a corpus before training on it."""

from typing import Any

import numpy as np

from hsrec_geo.data.base import CorpusBase
from hsrec_geo.data.facts import Facts

_HUBS = 10
_TIMES_THE_MEDIAN = 10
_USER_SHARE, _ITEM_SHARE = 0.02, 0.1


def summarise(corpus: CorpusBase) -> dict[str, Any]:
    """Returns counts, history lengths, repeats, coverage, hubs and losses, as values for JSON."""
    events, facts, features = corpus.interactions.columns(), corpus.facts, corpus.features
    item_degree, entity_degree = facts.degrees(corpus.numbering)
    user, item, target = events["user"], events["item"], events["target"]
    lengths = np.bincount(user)
    lengths = lengths[lengths > 0]
    pairs = user[target] * len(corpus.items) + item[target]
    choices = np.sort(corpus.interactions.step.numpy()[target] * len(corpus.items) + item[target])
    kinds = np.bincount(events["kind"], minlength=len(corpus.event_types))
    return {
        "users": len(lengths),
        "items": len(corpus.items),
        "events": len(user),
        "triples": len(facts),
        "items_with_facts": int(np.count_nonzero(item_degree)),
        "items_with_events": int(np.count_nonzero(np.bincount(item))),
        "items_with_titles": int(corpus.titles.astype(bool).sum()),
        **({} if features is None else {"items_with_features": int(features.any(1).sum())}),
        "items_available": int(corpus.available.sum()),
        "entities": int(np.count_nonzero(entity_degree)),
        "steps": int(corpus.interactions.step[-1]) + 1 if len(user) else 0,
        "targets": len(pairs),
        "repeats": _count_distinct(choices) - _count_distinct(np.sort(pairs)),
        "event_types": dict(zip(corpus.event_types.ids(), kinds.tolist(), strict=False)),
        "period": _period(events["time"]) if corpus.timed and len(user) else None,
        "history_length": _spread(lengths),
        "relations": _coverage(corpus, facts),
        "hubs": [
            {"entity": corpus.entities.ids(hub), "degree": int(entity_degree[hub])}
            for hub in np.argsort(-entity_degree, kind="stable")[:_HUBS]
            if entity_degree[hub] > 1
        ],
        "columns": {role: name for role, name in corpus.schema.columns.items() if name},
        "target": list(corpus.schema.target),
        "date_format": corpus.schema.date_format,
        "item_columns": dict(corpus.schema.item_columns),
        "dropped": [dict(loss) for loss in corpus.report.dropped],
        "notes": corpus.report.notes + outsized_ids(corpus),
    }


def _count_distinct(ordered: np.ndarray) -> int:
    return int(np.count_nonzero(np.diff(ordered, prepend=-1)))


def _period(time: np.ndarray) -> dict[str, str]:
    first, last = np.datetime_as_string(np.array([time.min(), time.max()], "datetime64[ns]"), "s")
    return {"first": str(first), "last": str(last)}


def _spread(lengths: np.ndarray) -> dict[str, float]:
    lengths = lengths if len(lengths) else np.zeros(1, np.int64)
    least, median, high, most = np.quantile(lengths, [0, 0.5, 0.9, 1], method="lower").tolist()
    mean = round(float(lengths.mean()), 2)
    return {"min": least, "median": median, "mean": mean, "p90": high, "max": most}


def _coverage(corpus: CorpusBase, facts: Facts) -> dict[str, dict[str, float]]:
    names, size = corpus.relations.values(), len(corpus.items)
    ends = (facts.head, facts.tail)
    pairs = np.sort(np.concatenate([(facts.relation * size + end)[end < size] for end in ends]))
    triples = np.bincount(facts.relation, minlength=len(names)).tolist()
    items = np.bincount(pairs[np.diff(pairs, prepend=-1) != 0] // size, minlength=len(names))
    return {
        name: {"triples": count, "items": covered, "coverage": round(covered / size, 4)}
        for name, count, covered in zip(names, triples, items.tolist(), strict=True)
        if count
    }


def outsized_ids(corpus: CorpusBase) -> list[str]:
    """Warns of each id that holds so many events that it is unlikely to be one user or item."""
    events, users, items = corpus.interactions, corpus.users, corpus.items
    return [
        f'User "{users.ids(user)}" holds {share:.0%} of all events.'
        f' If it stands for guests, give guest_ids="{users.ids(user)}"'
        for user, share in _outsized(events.user.numpy(), _USER_SHARE)
    ] + [
        f'Item "{items.ids(item)}" holds {share:.0%} of all events. Is it postage, or a fee?'
        for item, share in _outsized(events.item.numpy(), _ITEM_SHARE)
    ]


def _outsized(nodes: np.ndarray, least_share: float) -> list[tuple[int, float]]:
    if not len(nodes):
        return []
    shares = np.bincount(nodes) / len(nodes)
    limit = max(least_share, _TIMES_THE_MEDIAN * float(np.median(shares[shares > 0])))
    return [(node, shares[node]) for node in np.flatnonzero(shares > limit).tolist()]
