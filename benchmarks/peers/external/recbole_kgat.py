"""RecBole's KGAT without DGL."""

from typing import Any

import torch
from recbole.model.knowledge_aware_recommender.kgat import KGAT


class PlainKGAT(KGAT):
    """KGAT asks DGL only for its first attention matrix, through calls that DGL has since dropped.

    This builds that matrix with torch. Training and scoring are RecBole's own.
    """

    def __init__(self, config: Any, dataset: Any) -> None:
        graph = dataset.ckg_graph(form="coo", value_field="relation_id")
        dataset.ckg_graph = lambda **_: graph
        super().__init__(config, dataset)

    def init_graph(self) -> torch.Tensor:
        """A node's edges of one relation share a weight of 1."""
        groups = self.all_hs * self.n_relations + self.all_rs
        _, group, size = groups.unique(return_inverse=True, return_counts=True)
        edges = torch.stack([self.all_hs, self.all_ts])
        return torch.sparse_coo_tensor(edges, 1 / size[group], self.matrix_size).coalesce()
