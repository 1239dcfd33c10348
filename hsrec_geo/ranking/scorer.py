"""A model as serving sees it: with or without torch."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from hsrec_geo.counts import Counts
from hsrec_geo.counts.counting import Counting
from hsrec_geo.counts.log import END
from hsrec_geo.counts.query import ArrayQuery
from hsrec_geo.ranking.lists import Lists, best_lists
from hsrec_geo.ranking.rules import Pairs, Rules
from hsrec_geo.ranking.scores import Scores

CHUNK_SCORES = 2**21
CHUNK_EVENTS = 2**13
"""Most scores and input events in one chunk on the CPU, where it pays to stay within the caches."""

FEWEST_ROWS = 32
"""A catalogue that no cache holds is read once for at least this many histories."""


@dataclass(frozen=True)
class Traits:
    """What serving must know of a model, as values for JSON. Each is as in `Model` or its config.

    Attributes:
        terms: The names of its terms that read counts.
    """

    max_length: int
    filter_seen: bool
    clock: bool
    refit: bool
    counting: Counting
    needs_ids: bool
    reads_counts: bool
    known_items: int
    terms: tuple[str, ...]


class Scorer:
    """Scores and orders items for queries. Threads may share it.

    Args:
        traits: The model's.
        popularity: ``[I]``, each item's training events.
    """

    def __init__(self, traits: Traits, popularity: np.ndarray) -> None:
        self.traits, self.popularity = traits, popularity
        self._popular: tuple[Counts | None, int, np.ndarray] = None, 0, popularity

    @property
    def indexed(self) -> bool:
        """Whether it retrieves by an index, and so gives most items no score at all."""
        return False

    def encode(self, query: ArrayQuery) -> Scores:
        """The scores of some requests, none of which is cold."""
        raise NotImplementedError

    def vectors(self) -> np.ndarray | None:
        """``[I, C + 1]``, the items' vectors with their biases, if the model has any."""
        raise NotImplementedError

    def warm_up(self, everyone: Callable[[], ArrayQuery]) -> None:
        """Prepares for many single requests, most of which will be those of `everyone`."""

    def clear(self) -> None:
        """Drops whatever it has kept of earlier requests."""
        self._popular = None, 0, self.popularity

    def read(self, query: ArrayQuery) -> Scores:
        """The scores of some requests, which are all cold, or none."""
        return _Popular(self.popular(query)) if query.cold[0] else self.encode(query)

    def popular(self, query: ArrayQuery) -> np.ndarray:
        """``[R, I]``, what is popular at the time of each request."""
        counts = query.counts
        if counts is None or not self.traits.counting.half_life:
            return np.tile(self.popularity.astype(np.float32), (len(query), 1))
        now = counts.latest(np.full(len(query), END) if query.time is None else query.time)
        moments, row = np.unique(now, return_inverse=True)
        return np.stack([self._popular_at(counts, at) for at in moments.tolist()])[row]

    def lists(self, query: ArrayQuery, k: int, rules: Rules, filter_seen: bool | None) -> Lists:
        """Each row's best `k` items. With None for `filter_seen`, even a cart's items may come."""
        if len(query) == 1:
            return self._lists(query, k, rules, filter_seen)
        nothing = np.empty(0, np.int64)
        parts, cold = [Lists(nothing, nothing, nothing, np.empty(0))], query.cold
        for chunk in self.chunks(query, rules.width if rules.listed else None):
            for rows in filter(len, (chunk[cold[chunk]], chunk[~cold[chunk]])):
                best = self._lists(query[rows], k, rules[rows], filter_seen)
                parts.append(best._replace(row=rows[best.row]))
        best = Lists(*map(np.concatenate, zip(*parts, strict=True)))
        order = best.row.argsort(kind="stable")
        return Lists(*(column[order] for column in best))

    def chunks(self, query: ArrayQuery, width: int | None, times: int = 1) -> Iterator[np.ndarray]:
        """Sets of rows, of like length, that are few enough to get `width` scores each at once.

        Without a width they get those of the catalogue. A GPU takes several `times` as many rows.
        """
        length = query.length
        order = np.lexsort([length] if query.table_time is None else [length, query.table_time])
        longest = length.clip(1, self.traits.max_length)[order]
        # A candidate of a model that reads counts has some dozens of values.
        scores = 16 * width if width and self.traits.reads_counts else width or len(self.popularity)
        most, first = max(CHUNK_SCORES // scores, 1 if width else FEWEST_ROWS), 0
        while first < len(order):
            size = times * max(1, min(most, CHUNK_EVENTS // longest[first : first + most].max()))
            yield order[first : first + size]
            first += size

    def _popular_at(self, counts: Counts, at: int) -> np.ndarray:
        """The latest answer is kept, as it holds for every cold user until the next event."""
        if (kept := self._popular)[0] is not counts or kept[1] != at:
            decayed, _ = counts.decayed(np.arange(len(self.popularity))[None], np.array([at]))
            self._popular = kept = counts, at, decayed[-1, 0].copy()
        return kept[2]

    def _lists(self, query: ArrayQuery, k: int, rules: Rules, filter_seen: bool | None) -> Lists:
        return best_lists(self.read(query), unseen(rules, query, filter_seen), len(query), k)


def unseen(rules: Rules, query: ArrayQuery, filter_seen: bool | None) -> Rules:
    """The rules, which then also bar what `Scorer.lists` leaves out for `filter_seen`."""
    if filter_seen or (filter_seen is not None and query.cart is not None):
        seen = Pairs.of(*query.seen(filter_seen))
        return rules.without(seen, repeats=len(seen) < query.length.sum())
    return rules


class _Popular(Scores):
    def __init__(self, counts: np.ndarray) -> None:
        self.drafted = counts
