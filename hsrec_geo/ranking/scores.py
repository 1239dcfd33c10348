"""What a list is made from: a draft of the whole catalogue, and the true scores of candidates."""

import math
from functools import cached_property

import numpy as np

from hsrec_geo.counts.entries import cells
from hsrec_geo.ranking.rules import EXCLUDED, Rules


class Scores:
    """The scores of ``R`` requests. Only `draft` has to be written, if it is exact."""

    def draft(self) -> np.ndarray:
        """``[R, I]``, scores that are cheap enough to give to the whole catalogue."""
        raise NotImplementedError

    def of(self, items: np.ndarray) -> np.ndarray:
        """``[R, N]``, the true scores of each row's `items` ``[R, N]`` or ``[1, N]``."""
        return columns(self.drafted, items)

    def shortlist(self, rules: Rules, count: int) -> np.ndarray:
        """``[R, K]``, at most `count` items that the draft ranks highest, padded with -1."""
        return best_columns(rules.on_draft(self.drafted.copy()), count)

    def offers(self, repeats: bool) -> list[np.ndarray]:
        """Further candidates, each part ``[R, K]`` and padded with -1. See `Rules.repeats`."""
        return []

    @cached_property
    def drafted(self) -> np.ndarray:
        """`draft`, computed once."""
        return self.draft()


def check_finite(scores: np.ndarray) -> np.ndarray:
    """Returns the scores, unless one is NaN or infinite."""
    if not math.isfinite(scores.sum()):
        raise FloatingPointError("the model gave a score that is NaN or infinite")
    return scores


def columns(table: np.ndarray, index: np.ndarray) -> np.ndarray:
    """Each row's columns ``[R, N]`` or ``[1, N]``, faster than by `take_along_axis`."""
    if len(index) == 1:
        return table.take(index[0], axis=1)
    return table.take(cells(index, table.shape[1]))


def best_columns(scores: np.ndarray, count: int) -> np.ndarray:
    """``[R, K]``, each row's best `count` columns in no order, with -1 for one that is excluded."""
    count = min(count, scores.shape[1])
    column = scores.argpartition(-count, axis=1)[:, -count:]
    return np.where(columns(scores, column) > EXCLUDED, column, -1)
