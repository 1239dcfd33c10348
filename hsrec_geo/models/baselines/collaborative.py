"""What the baselines that read other people's histories share."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

import numpy as np

from hsrec_geo.counts import Log
from hsrec_geo.counts.request import Request
from hsrec_geo.counts.tallies import Tallies
from hsrec_geo.loader import Query
from hsrec_geo.models.baselines.config import searched
from hsrec_geo.models.baselines.frequency import DECAYS, WEIGHTS, Frequency, FrequencyConfig
from hsrec_geo.models.baselines.matrices import Sparse, events_until
from hsrec_geo.models.config import required

_TABLES: WeakKeyDictionary[Tallies, dict[Hashable, Any]] = WeakKeyDictionary()
"""The latest tables of each log. They go when it does, and a forgotten user with them."""


@dataclass(frozen=True, kw_only=True)
class CollaborativeConfig(FrequencyConfig):
    """What other people's histories say is added to the terms of `frequency`.

    Attributes:
        people_weight: What the best item by those histories gains, as a multiple of the user's
            highest count. Auto: by validation.
        people_decay: As `decay`, for the counts that are matched with those histories. Auto: by
            validation.
    """

    people_weight: float | None = searched(0.5, WEIGHTS)
    people_decay: float | None = searched(0.7, DECAYS, high=1)

    def grid(self, views: bool) -> dict[str, tuple[float, ...]]:
        # It goes first, or else the other settings would move to make up for it.
        return dict(sorted(super().grid(views).items(), key=lambda x: x[0] != "people_weight"))


class Collaborative(Frequency):
    """Adds a term that is read from a table of everyone's events.

    Attributes:
        term: The name of that term.
        table_settings: The settings that the table depends on.
    """

    needs_events = True
    config: CollaborativeConfig
    term: ClassVar[str]
    table_settings: ClassVar[tuple[str, ...]] = ()

    def tabulate(self, log: Log) -> Any:
        """The table of some events."""
        raise NotImplementedError

    def read(self, table: Any, profile: Sparse, query: Query) -> np.ndarray:
        """``[R, I]``, the term before it is scaled, for the users' decayed counts ``[R, I]``."""
        return (profile @ table).toarray()

    def terms(self, query: Query) -> dict[str, np.ndarray]:
        config, request = self.config, query.request(bool(self.config.clock))
        terms, profile = self.own_terms(request), self.profile(request, config.people_decay)
        people = self.read(self._table(request), profile, query)
        own, best = terms["repeat"], people.max(1, keepdims=True)
        if config.filter_seen:  # The user's own items would set the scale, and then be left out.
            best = np.maximum((people * (own == 0)).max(1, keepdims=True), best / 100)
        people *= required(config.people_weight) * own.max(1, keepdims=True).clip(1)
        people /= best.clip(1e-6)
        return {self.term: people} | terms

    def _table(self, request: Request) -> Any:
        counts, until = request.counts, int(request.table_time[0])
        settings = (getattr(self.config, name) for name in self.table_settings)
        key = type(self), int(counts.log.before(until)), *settings
        tables = _TABLES.get(counts.logged, {})
        if key not in tables:
            latest = dict(list(tables.items())[-self.validation_tables :])
            tables = latest | {key: self.tabulate(events_until(counts.log, until))}
            _TABLES[counts.logged] = tables
        return tables[key]
