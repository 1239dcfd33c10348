"""The term `words`: items whose titles and descriptions are like those of recent ones."""

from functools import cached_property

import numpy as np

from hsrec_geo.counts.terms.base import PathTerm


class WordsTerm(PathTerm):
    """Sums the cosine of the words, and its cube, over the latest events under three weightings."""

    width, offers = 6, 24

    @cached_property
    def paths(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        event, weight = self.request.recent
        place, item, cosine = self.request.counts.words.neighbours(self.request.item[event])
        value = weight[:, None].take(place, axis=2) * np.concatenate([cosine, cosine**3])
        return event[place], item, value.reshape(self.width, -1)
