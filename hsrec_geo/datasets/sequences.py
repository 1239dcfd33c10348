"""Turns rows of a history and its next item, as in RecBole's ``item_id_list``, into events."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import pyarrow as pa

from hsrec_geo.io.cells import TEXT


class Sample(NamedTuple):
    """One row: whose it is, the items so far, and the next."""

    user: str
    history: tuple[str, ...]
    target: str


def to_events(parts: Mapping[str, list[Sample]], columns: list[str]) -> dict[str, pa.Table]:
    """Returns the events of each part, such that every target follows its own history.

    A row that goes on from its user's sequence adds only its target. Any other starts a sequence
    under an id of its own, such as ``7#2``. So does a second held-out row of one user, as a part's
    targets are all predicted from one history.

    Args:
        parts: The rows of ``train``, and then of any of ``valid`` and ``test``.
        columns: The names for the user and the item.

    Returns:
        Those parts and perhaps ``history``: what precedes a held-out target without being in
        another part. It must not be learned, as it may hold the targets of other rows.
    """
    # Lists are cut to one length, so a shorter one is a whole history.
    longest = max((len(row.history) for rows in parts.values() for row in rows), default=0) or 1
    events: dict[str, list[tuple[str, str]]] = defaultdict(list)
    started: Counter[str] = Counter()
    ends: dict[tuple[str, tuple[str, ...]], str] = {}
    for part, samples in parts.items():
        grown = ends if part == "train" else {}
        for user, history, target in sorted(samples, key=lambda sample: len(sample.history)):
            if (name := ends.pop((user, history), None)) is None:
                started[user] += 1
                name = user if started[user] == 1 else f"{user}#{started[user]}"
                events[part if part == "train" else "history"] += [(name, i) for i in history]
            events[part].append((name, target))
            grown[user, (*history, target)[-longest:]] = name
        ends |= grown
    return {
        part: pa.table([pa.array(ids, TEXT) for ids in zip(*rows, strict=True)], columns)
        for part, rows in events.items()
        if rows
    }
