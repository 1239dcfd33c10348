"""The term `words`: items whose titles and descriptions are like those of recent ones."""

from functools import cached_property

import numpy as np

from hsrec_geo.counts.terms.paths import Paths, PathTerm


class WordsTerm(PathTerm):
    """Sums the cosine of the words, and its cube, over the latest events under three weightings."""

    width = 6

    @property
    def offers(self) -> int:
        """The larger a catalogue, the more items are equally alike, and only a score can choose."""
        return min(max(24, self.request.shape[1] // 192), 1024)

    @cached_property
    def paths(self) -> Paths:
        items, weight = self.request.recent
        end, cosine = self.request.counts.words.neighbours(items)
        return Paths(end, np.concatenate([cosine, cosine * cosine * cosine]), weight)
