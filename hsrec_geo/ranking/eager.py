"""The scores of any model, by its own methods."""

import numpy as np
import torch

from hsrec_geo.counts.query import ArrayQuery
from hsrec_geo.counts.terms.reading import COUNT_TERMS
from hsrec_geo.loader import Query
from hsrec_geo.models import Model, VectorModel
from hsrec_geo.ranking.scorer import Scorer, Traits
from hsrec_geo.ranking.scores import Scores, check_finite


def traits_of(model: Model) -> Traits:
    """What serving must know of a model."""
    config = model.config
    return Traits(
        config.max_length,
        bool(config.filter_seen),
        bool(config.clock),
        bool(config.refit),
        config.counting,
        model.needs_ids,
        model.reads_counts,
        model.known_items,
        tuple(name for name in COUNT_TERMS if getattr(config, name, False) is True),
    )


class EagerScorer(Scorer):
    """Runs a model that is prepared, on its device."""

    def __init__(self, model: Model) -> None:
        super().__init__(traits_of(model), model.popularity.cpu().numpy())
        self.model = model

    def encode(self, query: ArrayQuery) -> Scores:
        return _EagerScores(self.model, Query.of(query).to(self.model.device))

    def vectors(self) -> np.ndarray | None:
        model = self.model
        return model.item_vectors().cpu().numpy() if isinstance(model, VectorModel) else None


class _EagerScores(Scores):
    @torch.inference_mode()
    def __init__(self, model: Model, query: Query) -> None:
        self.model, self.state = model, model.encode(query.batch(model.config.max_length))

    @torch.inference_mode()
    def draft(self) -> np.ndarray:
        return check_finite(self.model.draft(self.state)[:, 0].cpu().numpy())

    @torch.inference_mode()
    def of(self, items: np.ndarray) -> np.ndarray:
        if self.state.reading is None and "drafted" in vars(self):
            return super().of(items)
        own = torch.from_numpy(items).to(self.model.device)
        found = self.model.score(self.state, own[0] if len(own) == 1 else own.unsqueeze(1))
        return found[:, 0].cpu().numpy()

    def offers(self, repeats: bool) -> list[np.ndarray]:
        return [] if self.state.reading is None else self.state.reading.offers(repeats)
