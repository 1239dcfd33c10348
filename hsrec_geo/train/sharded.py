"""Training on a log that no process reads whole: each has its own files, with its own users."""

import logging
from collections.abc import Callable
from dataclasses import fields, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from hsrec_geo.counts import Counts
from hsrec_geo.counts.log import END
from hsrec_geo.counts.merged import MergedTallies
from hsrec_geo.counts.tallies import LogTallies
from hsrec_geo.data import Corpus
from hsrec_geo.data.growth import with_items
from hsrec_geo.errors import InputError
from hsrec_geo.io.cells import sample
from hsrec_geo.loader import Statistics, shards
from hsrec_geo.models import Baseline, Config, Domain, Model
from hsrec_geo.store import Snapshot
from hsrec_geo.train.group import Work, ask_others
from hsrec_geo.train.holdings import Holdings
from hsrec_geo.train.keeper import Contents, Tally, hashed, keep
from hsrec_geo.train.processes import count_processes
from hsrec_geo.transforms import Split

logger = logging.getLogger(__name__)


class FirstShard(Corpus):
    """The whole catalogue and its facts, with the events of the first process's users alone."""


def read_shards(
    files: list[Path], read: Callable[[list[Path]], Corpus], find_guests: bool
) -> FirstShard:
    """Deals the files of a log out among `torchrun`'s processes, which read them as the first does.

    Args:
        files: The parts of the log. No user may be in two of them.
        read: Reads some of them, together with all other tables.
        find_guests: Whether each process looks for guests' ids itself. Like any id, they are in
            only one file.

    Raises:
        InputError: If there are too few processes or files, or two processes find the same user.
    """
    if (count := count_processes(1)) < 2:
        raise InputError("a sharded log is read by several processes: start them with torchrun")
    if len(files) < count:
        raise InputError(f"{count} processes need as many files, but the log has {len(files)}")
    dealt = [files[rank::count] for rank in range(count)]
    data = read(dealt[0])
    # Unsettled, the first's choices of columns and formats are orders, and no preferences.
    schema = replace(data.schema, settled=False)
    schema = replace(schema, guest_ids=None) if find_guests else schema
    blank = Corpus(schema=schema, event_types=data.event_types, timed=data.timed)
    others: list[Contents] = ask_others(keep, "read", with_items(blank, data.items.array), dealt)
    _check_apart(data, others)
    for own in others:
        data = with_items(data, own.items.array, own.titles)
        data = replace(data, event_types=data.event_types.extend(own.event_types.array))
    ask_others(keep, "renumber", data.items, data.event_types)
    events = len(data.interactions) + sum(own.events for own in others)
    users = len(data.users) + sum(len(own.users) for own in others)
    logger.info("%d processes have read %s events of %s users", count, f"{events:,}", f"{users:,}")
    return FirstShard(**_fields(data))


def without_events(saved: Snapshot) -> Snapshot:
    """A model of a sharded log as it is kept: with everyone's counts, and no one's history."""
    corpus, model = Corpus(**_fields(saved.corpus)), saved.model
    summary = {}
    if model.reads_counts or model.config.half_life:
        counts = model.config.counting.counts(corpus, corpus.events, model.known_items)
        summary = _merged(counts, model.config).summary(model.reads_counts)
    return replace(saved, corpus=corpus.forget(), summary=summary)


def holdings_of(split: Split) -> Holdings:
    """Where a split's training events are."""
    return (_Sharded if isinstance(split.data, FirstShard) else Holdings)(split)


class _Sharded(Holdings):
    """The first process validates for all. The others hold back what comes as late, if anything."""

    def statistics(self) -> Statistics:
        own = super().statistics()
        events = self._domain.item_events
        return replace(own, events=int(events.sum()), items=int(events.count_nonzero()))

    def domain(self) -> Domain:
        return self._domain

    def works(
        self, train: Callable[..., Any], domain: Domain, model: Model, device: torch.device
    ) -> list[Work[Any]]:
        length = domain.user_events
        users = min(int((length > 1).sum()), *(own.users for own in self._tallies))
        if not users:
            raise InputError("one process has no user with two events: use fewer processes")
        predicted = [int((length - 1).clamp(min=0).sum()), *(x.predicted for x in self._tallies)]
        each = 1 if device.type == "cuda" else min(users, max(predicted) // shards.BLOCK_EVENTS + 1)
        whole = shards.Shard([], domain.item_events, sum(predicted), alone=False)
        (own,) = shards.deal(
            self._histories(), self.split.train, whole.item_events, length, each=each
        )
        theirs = partial(keep, "train", train, self._until, whole, each)
        return [partial(train, replace(whole, blocks=own.blocks)), *[theirs] * len(self._tallies)]

    def counts(self, counted: Tensor | None, config: Config) -> Counts:
        return _merged(super().counts(counted, config), config)

    def check(self, model: Model) -> None:
        by_user = model.needs_ids or getattr(model.config, "user_embedding", False)
        by_event = model.needs_events or bool(getattr(model.config, "min_entropy", 0))
        if by_user or by_event or isinstance(model, Baseline):
            raise InputError(
                "this model needs all users in one process, so its log cannot be sharded:"
                " use one such as hsrec or sasrec"
            )

    @cached_property
    def _until(self) -> int:
        split = self.split
        return int(self.data.interactions.time[~split.train].min()) if split.by_clock else END

    @cached_property
    def _tallies(self) -> list[Tally]:
        return ask_others(keep, "tally", self._until)

    @cached_property
    def _domain(self) -> Domain:
        own, (events, targets, *_) = super().domain(), zip(*self._tallies, strict=True)
        events, targets = (torch.from_numpy(np.sum(x, 0)) for x in (events, targets))
        return replace(
            own, item_events=own.item_events + events, popularity=own.popularity + targets
        )


def _merged(counts: Counts, config: Config) -> Counts:
    assert isinstance(counts.logged, LogTallies)
    ends, ask = ask_others(keep, "count", config.counting), partial(ask_others, keep, "counted")
    return replace(counts, logged=MergedTallies(counts.logged, ask, ends))


def _check_apart(data: Corpus, others: list[Contents]) -> None:
    own = hashed(data.users)
    users = np.sort(np.concatenate([own, *(other.users for other in others)]))
    if len(twice := users[1:][users[1:] == users[:-1]]):
        named = data.users.array.filter(pa.array(np.isin(own, twice)))
        raise InputError(
            f"{len(np.unique(twice)):,} users are in the files of several processes"
            + (f", such as {sample(named)}" if len(named) else "")
            + ": divide the log by user, or let the first process read all of it"
        )


def _fields(data: Corpus) -> dict[str, Any]:
    return {field.name: getattr(data, field.name) for field in fields(data)}
