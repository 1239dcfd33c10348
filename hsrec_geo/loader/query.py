"""What is asked of a model."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from torch import Tensor

from hsrec_geo.loader.batch import Batch, Movable
from hsrec_geo.loader.histories import Histories


@dataclass(frozen=True)
class Query(Movable):
    """``R`` requests for what comes next. Serving and evaluation both ask in this form.

    Attributes:
        history: What each user has done. It may be empty.
        user: ``[R]``, their own ids, where the request came with them.
    """

    history: Histories
    user: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.history)

    def __getitem__(self, rows: Tensor | slice) -> Self:
        index = rows if isinstance(rows, slice) else rows.cpu().numpy()
        user = None if self.user is None else self.user[index]
        return replace(self, history=self.history[rows], user=user)

    @property
    def ids(self) -> np.ndarray:
        """`user`, of a request that came with them."""
        assert self.user is not None
        return self.user

    @property
    def cold(self) -> Tensor:
        """``[R]``, whether nothing is known of a user, who then gets popular items."""
        return self.history.length == 0

    def batch(self, max_length: int) -> Batch:
        """The latest events of these users, none of whom may be cold."""
        return self.history.recent(max_length)
