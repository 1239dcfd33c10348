"""The embarrassingly shallow autoencoder (Steck, 2019)."""

from dataclasses import dataclass

import numpy as np
import torch

from hsrec_geo.counts import Log
from hsrec_geo.limits import SETTINGS
from hsrec_geo.loader import Query
from hsrec_geo.models.base import Domain
from hsrec_geo.models.baselines.collaborative import Collaborative, CollaborativeConfig
from hsrec_geo.models.baselines.config import searched
from hsrec_geo.models.baselines.matrices import Sparse, by_user
from hsrec_geo.models.config import required
from hsrec_geo.models.settings import bounded


@dataclass(frozen=True, kw_only=True)
class EASEConfig(CollaborativeConfig):
    """Each item is regressed on the others.

    Attributes:
        max_items: Only so many, those with the most users, enter the regression. Memory grows with
            its square, and time with its cube.
        ridge: The weight of the L2 penalty. Auto: by validation.
    """

    max_items: int = bounded(3000, 1, SETTINGS["max_items"])
    ridge: float | None = searched(300.0, (10.0, 60.0, 300.0, 1500.0, 8000.0), low=0.001)


class EASE(Collaborative):
    r"""Multiplies the user's decayed counts with weights that have a closed form.

    .. math:: P = (X^\top X + \lambda I)^{-1}, \quad B_{ij} = -P_{ij} / P_{jj}, \quad B_{jj} = 0

    :math:`X` says which user has which item. An item beyond `max_items` has only the other terms.
    """

    config: EASEConfig
    term, table_settings, validation_tables = "ease", ("max_items", "ridge"), 1

    def __init__(self, config: EASEConfig, domain: Domain) -> None:
        super().__init__(config, domain)

    def tabulate(self, log: Log) -> tuple[np.ndarray, np.ndarray]:
        owned, ridge = by_user(log, 1).sign(), required(self.config.ridge)
        users = owned.sum(0)
        items = np.argsort(-users, kind="stable")[: self.config.max_items]
        items = np.sort(items[users[items] > 0])
        owned = owned[:, items]
        gram = torch.from_numpy((owned.T @ owned).toarray(order="C"))
        # The trace bounds the largest eigenvalue, and so tells whether single precision will do.
        gram = gram if owned.nnz < 1e5 * ridge else gram.double()
        gram.diagonal().add_(ridge)
        inverse = torch.cholesky_inverse(torch.linalg.cholesky(gram))
        weights = (inverse / -inverse.diagonal()).fill_diagonal_(0)
        return items, weights.float().contiguous().numpy()

    def read(
        self, table: tuple[np.ndarray, np.ndarray], profile: Sparse, query: Query
    ) -> np.ndarray:
        (items, weights), scores = table, np.zeros(profile.shape, np.float32)
        scores[:, items] = profile[:, items] @ weights
        return scores
