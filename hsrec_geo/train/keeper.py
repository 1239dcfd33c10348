"""One process's users of a sharded log, which it reads itself and shows to no other."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
import torch

from hsrec_geo.counts.counting import Counting
from hsrec_geo.counts.tallies import LogTallies
from hsrec_geo.data import Corpus, Vocabulary
from hsrec_geo.data.mapped import map_events
from hsrec_geo.loader import Histories, shards

if TYPE_CHECKING:
    from lightning_fabric import Fabric


class Contents(NamedTuple):
    """What a process has read, beyond the catalogue that it was given.

    Attributes:
        items: The ids of the further items.
        titles: Theirs.
        event_types: All of them.
        users: A `hashed` id for each of its users.
        events: How many it has.
    """

    items: Vocabulary
    titles: np.ndarray
    event_types: Vocabulary
    users: np.ndarray
    events: int


class Tally(NamedTuple):
    """A process's training events: as in `Domain`, and the users and events to be predicted."""

    item_events: np.ndarray
    popularity: np.ndarray
    users: int
    predicted: int


def hashed(users: Vocabulary) -> np.ndarray:
    """64 bits for each id, the same in every process."""
    return pd.util.hash_array(users.array.to_numpy(zero_copy_only=False), categorize=False)


class Keeper:
    """Answers the first process."""

    def __init__(self) -> None:
        self.data = Corpus()
        self._tallies: LogTallies | None = None

    def read(self, blank: Corpus, files: list[list[Path]]) -> Contents:
        """Reads this process's `files` into a corpus without events."""
        data = self.data = blank.extend(files[torch.distributed.get_rank()])
        new = np.arange(len(data.items)) >= len(blank.items)
        return Contents(
            data.items.select(new),
            data.titles[new],
            data.event_types,
            hashed(data.users),
            len(data.interactions),
        )

    def renumber(self, items: Vocabulary, event_types: Vocabulary) -> None:
        """Takes the numbers that all processes share."""
        data, events = self.data, self.data.events
        kind = (
            event_types.indices(data.event_types.array)[events.kind] if event_types else events.kind
        )
        events = replace(events, item=items.indices(data.items.array)[events.item], kind=kind)
        self.data = Corpus(users=data.users, items=items, timed=data.timed).with_events(events)

    def tally(self, until: int) -> Tally:
        """Counts the events before a time."""
        events, size = self.data.events, len(self.data.items)
        train, self._tallies = events.time < until, None
        length = np.bincount(events.user[train])
        every, targets = (
            np.bincount(events.item[own], minlength=size) for own in (train, train & events.target)
        )
        return Tally(every, targets, int((length > 1).sum()), int((length - 1).clip(0).sum()))

    def train(
        self, work: Callable[..., Any], until: int, whole: shards.Shard, each: int, fabric: "Fabric"
    ) -> Any:
        """Does `work` on those events, in `each` blocks, as a part of the `whole`."""
        data, train = self.data, self.data.interactions.time < until
        histories = Histories.from_graph(data.graph, data.timed)
        users = data.interactions.user[train].bincount(minlength=len(data.users))
        (own,) = shards.deal(histories, train, whole.item_events, users, each=each)
        del histories, train
        if len(data.interactions) > shards.BLOCK_EVENTS:
            map_events(data.graph)
        return work(replace(whole, blocks=own.blocks), fabric)

    def count(self, counting: Counting) -> int:
        """Prepares the counts of all its events, and returns the time of the last."""
        data = self.data
        self._tallies = self._tallies or counting.tallies(data.events, len(data.items), data.timed)
        return int(self._tallies.times[-1])

    def counted(self, method: str, *arguments: Any) -> Any:
        """Calls a method of those."""
        return getattr(self._tallies, method)(*arguments)


KEEPER = Keeper()
"""That of this process, unless it is the first."""


def keep(method: str, *arguments: Any) -> Any:
    """Calls a method of this process's keeper."""
    return getattr(KEEPER, method)(*arguments)
