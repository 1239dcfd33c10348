"""A named part of a score."""

import torch
from torch import Tensor

from hsrec_geo.models.base import State

Walk = tuple[tuple[int, ...], tuple[int, ...]]
"""The nodes from an earlier item to a later one, and the relations between, as in `FactGraph`."""


class Term(torch.nn.Module):
    """One summand of `HSRec`'s score. Only `forward` has to be written.

    Put it in ``model.terms``, and it is trained, served, saved, and named in explanations. When
    items are added, its tensors get rows of zeros, unless it defines ``grow(old, growth)``.

    Shapes:
        - input: a `State`, and items ``[N]`` or ``[B, Q, N]``
        - output: anything that broadcasts to ``[B, Q, N]``
    """

    def forward(self, state: State, items: Tensor) -> Tensor:
        raise NotImplementedError

    def read(self, state: State) -> State:
        """Adds to the state what depends on the histories alone, once for all candidates."""
        return state

    def prepare(self, items: Tensor) -> None:
        """Precomputes what depends on the catalogue alone. Later calls pass this very tensor."""

    def add_to(self, scores: Tensor, state: State, items: Tensor) -> Tensor:
        """Returns `scores` plus this term. It may add in place."""
        return scores + self(state, items)

    def parts(self, name: str, state: State, items: Tensor) -> dict[str, Tensor]:
        """This term under its `name`, or as several named ones that add up to it."""
        return {name: self(state, items)}

    def walks(self, state: State, items: Tensor) -> list[dict[Walk, float]]:
        """For one history, what each walk through the facts adds to each of `items` ``[N]``."""
        return [{} for _ in items]
