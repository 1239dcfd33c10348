"""What training asks of the events, where one process has read them all."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from hsrec_geo.counts import Counts
from hsrec_geo.data.mapped import map_events
from hsrec_geo.evaluation.cases import split_counts
from hsrec_geo.loader import Histories, Statistics, shards
from hsrec_geo.models import Config, Domain, Model
from hsrec_geo.train.group import Work
from hsrec_geo.train.processes import count_processes
from hsrec_geo.transforms import Split


class Holdings:
    """The training events of a split."""

    def __init__(self, split: Split) -> None:
        self.split, self.data = split, split.data

    def statistics(self) -> Statistics:
        """What open settings are chosen by."""
        return Statistics.of(self._histories(), self.split.train)

    def domain(self) -> Domain:
        """What a model is built on."""
        return Domain.of(self.data, self.split.train)

    def check(self, model: Model) -> None:
        """Raises `InputError` if a model cannot learn from events that are held so."""

    def works(
        self, train: Callable[..., Any], domain: Domain, model: Model, device: torch.device
    ) -> list[Work[Any]]:
        """For each process, `train` with its own events. A GPU replays its steps on one block."""
        dealt = shards.deal(
            self._histories(),
            self.split.train,
            domain.item_events,
            domain.user_events,
            count_processes(model.config.devices),
            from_first=model.needs_ids,
            each=1 if device.type == "cuda" else None,
        )
        return [partial(train, own) for own in dealt]

    def counts(self, counted: Tensor | None, config: Config) -> Counts:
        """Those of the events that `counted` marks, or of all."""
        return split_counts(self.data, counted, config)

    def set_aside(self) -> None:
        """Epochs read only the shards, so a large log waits on the disk."""
        split = self.split
        if len(split.train) > shards.BLOCK_EVENTS:
            map_events(self.data.graph, split.train, split.valid, split.test)

    def _histories(self) -> Histories:
        return Histories.from_graph(self.data.graph, self.data.timed)
