"""What every model is and does."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from hsrec_geo.data import Corpus
from hsrec_geo.loader import Batch, Query
from hsrec_geo.models.config import Config, required
from hsrec_geo.nn import PathProfile
from hsrec_geo.sampler import FactGraph


@dataclass(frozen=True)
class Domain:
    """All that a model may know of the data when it is built. No held-out event is in it.

    Attributes:
        facts: The knowledge graph.
        item_events: ``[I]``, each item's training events of any type.
        popularity: ``[I]``, those of the types that are predicted.
        user_events: ``[U]``, each user's training events.
        num_kinds: Number of event types.
        period: ``[2]``, the times of the first and the last training event.
        features: ``[I, D]``, the items' dense features, if they have any.
    """

    facts: FactGraph
    item_events: Tensor
    popularity: Tensor
    user_events: Tensor
    num_kinds: int
    period: Tensor
    features: Tensor | None = None

    @classmethod
    def of(cls, data: Corpus, train: Tensor | None = None) -> Self:
        """The domain of a model that learns from the events which `train` marks, or from all."""
        facts, events = FactGraph(data.graph), data.interactions
        own = np.ones(len(events), bool) if train is None else train.numpy()

        def count(nodes: Tensor, among: np.ndarray, size: int) -> Tensor:
            return torch.from_numpy(np.bincount(nodes.numpy()[among], minlength=size))

        time = events.time.numpy()[own]
        period = torch.tensor([time.min(), time.max()] if len(time) else [0, 0])
        del time  # It is as large as a column of the log.
        return cls(
            facts,
            count(events.item, own, facts.num_items),
            count(events.item, own & events.target.numpy(), facts.num_items),
            count(events.user, own, len(data.users)),
            max(1, len(data.event_types)),
            period,
            data.features,
        )


@dataclass(frozen=True)
class State:
    """What a model has read from a batch, at ``Q`` positions of each row.

    Attributes:
        query: ``[B, Q, C]``.
        profile: The paths from these histories to any candidate, if the model scores such paths.
        penalty: What training adds to the loss of each position ``[B, Q]``, or of all alike.
        batch: The inputs, if the model's terms read them.
        reading: What its terms have read of the counts, outside training.
    """

    query: Tensor
    profile: PathProfile | None = None
    penalty: Tensor | float = 0.0
    batch: Batch | None = None
    reading: Any = None

    @property
    def inputs(self) -> Batch:
        """`batch`, for a term, which always has one."""
        return required(self.batch)


class Model(torch.nn.Module):
    """A recommender. Losses, evaluation and serving call only `encode` and `score`.

    Attributes:
        needs_ids: Whether it knows users by their ids alone, and reads no item of a history.
        reads_wait: Whether it is told what is asked, by `Batch.wait`.
        reads_counts: Whether its scores depend on `Query.counts`.
        needs_events: Whether it reads everyone's events in those, and so cannot do with a summary.
        replayable: Whether, under `nn.fixed_shapes`, its training reads no value back from a GPU.
    """

    needs_ids = False
    reads_wait = False
    reads_counts = False
    needs_events = False
    replayable = True
    popularity: Tensor
    facts: FactGraph

    def __init__(self, config: Config, domain: Domain) -> None:
        super().__init__()
        self.config = config
        self.num_items = domain.facts.num_items
        vars(self)["facts"] = domain.facts  # Only the models that walk it move it to a GPU.
        self.register_buffer("popularity", domain.popularity.clone())

    @property
    def device(self) -> torch.device:
        return self.popularity.device

    def forward(self, query: Query | Batch, items: Tensor | None = None) -> Tensor:
        """`score` of `encode`."""
        batch = query if isinstance(query, Batch) else query.batch(self.config.max_length)
        return self.score(self.encode(batch), items)

    def reset_parameters(self) -> None:
        """Draws the weights anew, as each part does by its own `reset_parameters`."""
        for weight in self.parameters(recurse=False):
            torch.nn.init.zeros_(weight)
        _reset(self.children())
        self.train(self.training)

    def encode(self, batch: Batch) -> State:
        """Reads a batch: at every position, or only at `batch.last`."""
        raise NotImplementedError

    def score(self, state: State, items: Tensor | None = None) -> Tensor:
        """Scores ``[B, Q, N]`` of `items` ``[N]`` or ``[B, Q, N]``, or of the catalogue."""
        raise NotImplementedError

    def draft(self, state: State) -> Tensor:
        """``[B, 1, I]``, scores of the catalogue that are cheap, and that `refine` may improve."""
        return self.score(state)

    def refine(self, state: State, draft: Tensor, k: int) -> Tensor:
        """Puts the true scores of `k` or more candidates into a `draft` ``[B, I]``, above the rest.

        Items whose draft is minus infinity stay excluded.
        """
        return draft

    def score_terms(self, state: State, items: Tensor) -> dict[str, Tensor]:
        """The named terms that add up to `score`."""
        return {"sequence": self.score(state, items)}

    @property
    def known_items(self) -> int:
        """How many of the items it was trained with, if that matters. The others were added."""
        return self.num_items

    def tables(self) -> list[torch.nn.Parameter]:
        """The parameters with a row for each item or entity, which learn at their own pace."""
        return []

    def learned(self) -> dict[str, Tensor]:
        """The parameters, and the statistics that layers such as batch normalisation keep."""
        statistics = {name: x for name, x in self.named_buffers() if ".running_" in name}
        return dict(self.named_parameters()) | statistics

    def prepare(self) -> None:
        """Enters evaluation mode and precomputes what all calls share, until training resumes."""
        self.eval()

    def inherit(self, old: Self, frozen: bool) -> None:
        """Takes over what `old` learned on data that has since grown. New rows start at zero.

        Args:
            old: A model with the same config, on an earlier state of the same `Corpus`.
            frozen: Whether this model is to serve as it is, with the old items' scores unchanged.
                Otherwise it is to be trained on, and keeps its own view of the events and facts.
        """
        old, device = old if old.popularity.is_cpu else copy.deepcopy(old).cpu(), self.device
        old.facts.growth(self.cpu().facts, frozen).apply(self, old)
        self.to(device)


def _reset(modules: Iterable[Any]) -> None:
    for module in modules:
        if hasattr(module, "reset_parameters"):
            module.reset_parameters()
        else:
            _reset(module.children())


class VectorModel(Model):
    """A model whose score is an inner product plus a bias, and so suits a vector index."""

    catalogue: Tensor | None

    def __init__(self, config: Config, domain: Domain) -> None:
        super().__init__(config, domain)
        self.register_buffer("catalogue", None, persistent=False)

    def embed(self, items: Tensor) -> Tensor:
        """The vectors ``[N, C + 1]`` of items ``[N]``. The last channel is the bias."""
        raise NotImplementedError

    def item_vectors(self, items: Tensor | None = None) -> Tensor:
        """The vectors ``[*, C + 1]`` of items ``[*]``, or of the catalogue."""
        if self.catalogue is not None:
            return self.catalogue if items is None else self.catalogue[items]
        if items is None:
            items = torch.arange(self.num_items, device=self.device)
        return self.embed(items.flatten()).unflatten(0, items.shape)

    def user_vectors(self, state: State) -> Tensor:
        """``[B, Q, C + 1]``, to be multiplied with `item_vectors`."""
        return F.pad(state.query, (0, 1), value=1.0)

    def score(self, state: State, items: Tensor | None = None) -> Tensor:
        users, vectors = self.user_vectors(state), self.item_vectors(items)
        if vectors.dim() > 2:
            return (users.unsqueeze(2) * vectors).sum(3)
        return users @ vectors.T

    @torch.no_grad()
    def prepare(self) -> None:
        super().prepare()
        self.catalogue = self.item_vectors()

    def train(self, mode: bool = True) -> Self:
        self.catalogue = None
        return super().train(mode)
