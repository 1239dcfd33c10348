"""From scores to places."""

import torch
from torch import Tensor

from hsrec_geo.ranking.rules import EXCLUDED


def ranks(scores: Tensor, own: Tensor, row: Tensor | None = None) -> Tensor:
    """The place, from 1, of the item that scored `own` ``[T]`` within its `row` of `scores`.

    Ties count against it, so constant scores rank last. An excluded item's place is infinite.
    """
    others = scores.clone() if row is None else scores.index_select(0, row)
    # Floats are compared and summed four times as fast as booleans, and count exactly up to 2**24.
    place = others.ge_(own.unsqueeze(1)).sum(1, dtype=torch.float32).double()
    return place.masked_fill(own == EXCLUDED, torch.inf)


def top_k(scores: Tensor, k: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Each row's best `k` columns, as flat rows, places from 1, columns and scores.

    A row with fewer than `k` items that are not excluded gives those that it has.
    """
    best, column = scores.topk(min(k, scores.size(1)))
    row, place = (best > EXCLUDED).nonzero(as_tuple=True)
    return row, place + 1, column[row, place], best[row, place]
