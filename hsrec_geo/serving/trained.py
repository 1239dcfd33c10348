"""A model together with all that it needs to serve."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import torch

from hsrec_geo import models
from hsrec_geo.data import Corpus
from hsrec_geo.errors import InputError
from hsrec_geo.models import Blueprint, Config, Domain, Model
from hsrec_geo.models.users import without_vectors
from hsrec_geo.ranking import Ranker
from hsrec_geo.serving.horizon import Horizon
from hsrec_geo.serving.journal import Journal
from hsrec_geo.train import Outcome


@dataclass(frozen=True)
class Trained:
    """Only the journal ever changes, so a request that holds one of these sees one whole model.

    Attributes:
        blueprint: The model's name and code.
        settings: Those that the user gave. All others are in the model's `config`.
        ranker: The model, ready to score.
        journal: The histories and the catalogue.
        horizon: Which events the model has learned.
        outcome: How its last training went.
    """

    blueprint: Blueprint
    settings: dict[str, Any]
    ranker: Ranker
    journal: Journal
    horizon: Horizon
    outcome: Outcome

    @property
    def name(self) -> str:
        return self.blueprint.name

    @property
    def model(self) -> Model:
        return self.ranker.model

    @property
    def corpus(self) -> Corpus:
        """The catalogue and its facts. Its events lack those that were observed since."""
        return self.journal.corpus

    def filtering(self, filter_seen: bool | None) -> Ranker:
        """The ranker with its seen filter on, off, or as trained."""
        # A new `Ranker` would prepare the model again, under the feet of other threads.
        ranker = copy.copy(self.ranker)
        ranker.filter_seen = ranker.filter_seen if filter_seen is None else filter_seen
        return ranker

    def with_items(self, available_column: str | None, **tables: Any) -> Self:
        """The same model on a catalogue extended by `tables`. The old items keep their scores."""
        held = self.journal.folded()
        column = available_column or held.schema.available_column
        corpus = replace(held, schema=replace(held.schema, available_column=column)).extend(
            **tables
        )
        if tables.get("features") is not None:
            _check_features(held, corpus)
        model = blank_model(self.blueprint, self.model.config, corpus, len(self.horizon))
        model.to(self.model.device).inherit(self.model, frozen=True)
        return replace(self, ranker=Ranker(model), journal=Journal(corpus))

    def without_users(self, users: Sequence[str] | None = None) -> Self:
        """The same model with nothing of some users, or without anyone's id and history."""
        held = self.journal.folded()
        erased = replace(self, journal=Journal(held.forget(users)))
        if users is None:
            return erased
        numbers = torch.from_numpy(held.users.indices(users))
        numbers = numbers[numbers >= 0]
        model = without_vectors(self.model, numbers)
        ranker = self.ranker if model is self.model else Ranker(model)
        return replace(erased, ranker=ranker, horizon=self.horizon.without(numbers))


def _check_features(held: Corpus, grown: Corpus) -> None:
    old, new = held.features, grown.features
    if old is None or new is None or not torch.equal(old, new[: len(old)]):
        raise InputError(
            "without training, only new items can get features, and only if the old ones had some:"
            " use update"
        )


def blank_model(blueprint: Blueprint, config: Config, corpus: Corpus, users: int) -> Model:
    """A model that awaits its weights. It knows only the first `users`: the rest came later."""
    domain = Domain.of(corpus)
    domain = replace(domain, user_events=domain.user_events[:users])
    with torch.random.fork_rng(devices=[]):
        return models.build(blueprint, config, domain, trial=False)
