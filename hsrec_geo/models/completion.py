"""Scoring facts by the vectors that a recommender has for their nodes."""

from typing import Literal

import torch
from torch import Tensor
from torch_geometric.nn import kge
from torch_geometric.utils import cumsum

from hsrec_geo.nn import Table
from hsrec_geo.sampler import FactGraph

Scorer = Literal["none", "transe", "distmult", "complex", "rotate"]

_SCORERS = {
    "transe": kge.TransE,
    "distmult": kge.DistMult,
    "complex": kge.ComplEx,
    "rotate": kge.RotatE,
}
COMPLEX = ("complex", "rotate")
"""These read the first half of a vector as its real part, and the second as its imaginary one."""


class Completion(torch.nn.Module):
    """One of PyG's knowledge-graph scorers, on a table of node vectors that is not its own.

    A fact's *kind* is the number of its edge type in `facts.edge_types`. A false fact has one end
    replaced by a node that stands at that end of a true fact of its kind.

    Args:
        scorer: `transe`, `distmult`, `complex` or `rotate`.
        nodes: A vector for each node of `facts`.
        facts: The true facts.

    Shapes:
        - input: heads, kinds and tails, each ``[F]``
        - output: ``[F]``, higher for the more plausible
    """

    triples: Tensor
    pool: Tensor
    pool_ptr: Tensor

    def __init__(self, scorer: str, nodes: Table, facts: FactGraph) -> None:
        super().__init__()
        kinds, channels = len(facts.edge_types), nodes.weight.size(1)
        size = channels // 2 if scorer in COMPLEX else channels
        self.scorer = _SCORERS[scorer](1, max(1, kinds), size)
        self.scorer.node_emb = _Part(nodes, slice(size))
        if scorer in COMPLEX:
            self.scorer.node_emb_im = _Part(nodes, slice(size, None))
        self.scorer.random_sample = self._falsify

        head, relation = torch.repeat_interleave(facts.rowptr.diff()), facts.relation - 2
        triples = torch.stack([head, relation // 2, facts.col])[:, relation % 2 == 0]
        # Pool `2 * kind` holds the tails of a kind, and the next its heads.
        ends = (relation * facts.num_nodes + facts.col).unique()
        ptr = cumsum((ends // facts.num_nodes).bincount(minlength=2 * kinds))
        self.register_buffer("triples", triples, persistent=False)
        self.register_buffer("pool", ends % facts.num_nodes, persistent=False)
        self.register_buffer("pool_ptr", ptr, persistent=False)

    def reset_parameters(self) -> None:
        """The node vectors are the model's, and are left to it."""
        scorer = self.scorer
        fresh = type(scorer)(1, scorer.num_relations, scorer.hidden_channels)
        scorer.load_state_dict(fresh.state_dict(), strict=False)

    def forward(self, head: Tensor, kind: Tensor, tail: Tensor) -> Tensor:
        return self.scorer(head, kind, tail)

    def loss(self, count: int) -> Tensor:
        """The scorer's own loss, on `count` random facts."""
        drawn = torch.randint(self.triples.size(1), (count,), device=self.triples.device)
        return self.scorer.loss(*self.triples[:, drawn])

    def tails(self, kind: int) -> Tensor:
        """The distinct tails of the facts of a kind that it knows, in ascending order."""
        first, stop = self.pool_ptr[2 * kind : 2 * kind + 2].tolist()
        tails = self.pool[first:stop]
        return tails[self.knows_nodes(tails)]

    def knows_nodes(self, nodes: Tensor) -> Tensor:
        """False for nodes that came after training. Their vectors are zero, and say nothing."""
        return self.scorer.node_emb(nodes).any(1)

    def knows_kinds(self, kinds: Tensor | int) -> Tensor:
        """The same, for kinds of facts."""
        return self.scorer.rel_emb.weight[kinds].any(-1)

    def _falsify(self, head: Tensor, kind: Tensor, tail: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        at_head = torch.arange(len(head), device=head.device) % 2
        first, stop = self.pool_ptr[2 * kind + at_head], self.pool_ptr[2 * kind + at_head + 1]
        other = self.pool[first + torch.randint_like(first, 2**62) % (stop - first)]
        return torch.where(at_head == 1, other, head), kind, torch.where(at_head == 1, tail, other)


class _Part(torch.nn.Module):
    """Some columns of a table, at about unit size, in the place of an embedding."""

    def __init__(self, table: Table, columns: slice) -> None:
        super().__init__()
        # A bound method is no submodule, so the table is saved and trained only once.
        self.rows, self.columns = table.forward, columns

    def forward(self, index: Tensor) -> Tensor:
        rows = self.rows(index)
        return rows[:, self.columns] * rows.size(1) ** 0.5
