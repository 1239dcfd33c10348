"""A model in use."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import torch

from hsrec_geo.data import Corpus
from hsrec_geo.errors import InputError
from hsrec_geo.models import VectorModel
from hsrec_geo.models.users import without_vectors
from hsrec_geo.ranking import Ranker
from hsrec_geo.ranking.network import TorchNetwork
from hsrec_geo.ranking.scorer import Scorer
from hsrec_geo.ranking.tracing import UntraceableError
from hsrec_geo.ranking.vectors import VectorScorer
from hsrec_geo.serving.histories import HistoryStore, Learned
from hsrec_geo.serving.packing import pack
from hsrec_geo.serving.requests import everyone
from hsrec_geo.serving.served import Served
from hsrec_geo.store.snapshot import Snapshot, blank_model


@dataclass(frozen=True)
class Trained(Snapshot, Served):
    """A model that is served, and that can also be explained, changed and saved.

    Attributes:
        ranker: The model, ready to score.
        histories: The events of `corpus`, and those that were observed since.
    """

    ranker: Ranker
    histories: HistoryStore[Corpus]

    @classmethod
    def of(cls, saved: Snapshot, ranker: Ranker | None = None) -> Self:
        """Puts a model to use."""
        ranker = ranker or Ranker(saved.model)
        histories = HistoryStore(saved.corpus, ranker.scorer.traits, _learned(saved))
        return cls(**vars(saved), ranker=ranker, histories=histories)

    @property
    def scorer(self) -> Scorer:
        return self.ranker.scorer

    @property
    def vector_model(self) -> VectorModel:
        """The model, which must have vectors."""
        if not isinstance(self.model, VectorModel):
            raise InputError(f"the model {self.name} has no vectors: train hsrec or sasrec")
        return self.model

    def snapshot(self) -> Snapshot:
        """The model as it is now, with the observed events."""
        parts = {field.name: getattr(self, field.name) for field in fields(Snapshot)}
        return replace(Snapshot(**parts), corpus=self.histories.materialised())

    def anonymous(self) -> Snapshot:
        """The model without anyone's id or events. What they add up to for each item stays."""
        now, model = self.snapshot(), self.model
        if model.needs_events:
            raise InputError(
                f"the model {self.name} reads everyone's events at each request, so it cannot be"
                " saved with histories=False: keep them, or use a model such as hsrec"
            )
        counted = model.reads_counts or model.config.half_life
        summary = self.histories.counts.summary(model.reads_counts) if counted else {}
        return replace(now, corpus=now.corpus.forget(), summary=summary)

    def packed(self, saved: Snapshot) -> dict[str, bytes]:
        """What makes a snapshot of this an export. Raises `UntraceableError` if nothing can."""
        on_cpu = self.model.device.type == "cpu"
        scorer = self.scorer if on_cpu else Ranker(copy.deepcopy(self.model).cpu()).scorer
        if not (isinstance(scorer, VectorScorer) and isinstance(scorer.network, TorchNetwork)):
            raise UntraceableError(f"the scores of {self.name} are no inner products")
        graphs = scorer.network.traced().graphs
        kept = scorer.read_ahead(everyone(self)) if len(saved.corpus.events) else None
        return pack(scorer, graphs, _learned(saved), kept)

    def filtering(self, filter_seen: bool | None, filter_cart: bool = True) -> Ranker:
        """The ranker with its seen filter on, off, or as trained."""
        # A new `Ranker` would prepare the model again, under the feet of other threads.
        ranker = copy.copy(self.ranker)
        ranker.filter_seen = ranker.filter_seen if filter_seen is None else filter_seen
        ranker.filter_cart = filter_cart
        return ranker

    def with_items(self, available_column: str | None, **tables: Any) -> Self:
        """The same model on a catalogue extended by `tables`. Unchanged items keep their scores."""
        now = self.snapshot()
        schema = now.corpus.schema
        schema = replace(schema, available_column=available_column or schema.available_column)
        corpus = replace(now.corpus, schema=schema).extend(**tables)
        if tables.get("features") is not None:
            _check_features(now.corpus, corpus)
        model = blank_model(self.spec, self.model.config, corpus, len(self.cutoff))
        model.inherit(self.model, frozen=True)
        return self.of(replace(now, model=model.to(self.model.device), corpus=corpus))

    def without_users(self, users: Sequence[str]) -> Self:
        """The same model with nothing of some users."""
        now = self.snapshot()
        numbers = torch.from_numpy(now.corpus.users.indices(users))
        numbers = numbers[numbers >= 0]
        model, cutoff = without_vectors(self.model, numbers), self.cutoff.without(numbers)
        erased = replace(now, model=model, corpus=now.corpus.forget(users), cutoff=cutoff)
        self.scorer.clear()
        return self.of(erased, self.ranker if model is self.model else None)


def _learned(saved: Snapshot) -> Learned:
    return Learned(saved.cutoff.time.numpy(), saved.cutoff.ties.numpy(), saved.summary)


def _check_features(held: Corpus, grown: Corpus) -> None:
    old, new = held.features, grown.features
    if old is None or new is None or not torch.equal(old, new[: len(old)]):
        raise InputError(
            "without training, only new items can get features, and only if the old ones had some:"
            " use update"
        )
