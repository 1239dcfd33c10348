"""Paths item, word, item: the words and word pairs that titles and descriptions share."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo.counts.entries import Entries, Grid, spans
from hsrec_geo.counts.neighbours import Neighbours

SIZE = 64
MOST_ITEMS = 1_000
"""A word on more items than this joins none of them, so no word costs more."""

_TEXT_WEIGHT = 0.3
_NO_WORD = r"^(|(19|20)\d\d)$"  # A film's title ends with its year.
_UNSPACED = r"([\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}])"


class Words:
    """The cosine of two items' words and word pairs, weighted by IDF.

    Args:
        titles: Each item's title, or None.
        texts: Its description, whose words count for less.
        known: How many of the items the model was trained with. Later ones change no IDF, and
            take no neighbour's place.
    """

    def __init__(self, titles: np.ndarray, texts: np.ndarray, known: int) -> None:
        self.sources, self.known, self.num_items = (titles, texts), known, len(titles)
        size = SIZE * (1 + (known < len(titles))) if any(titles) or any(texts) else 0
        self.neighbours = Neighbours(self._find, self.num_items, size, 1)

    def shared(self, one: int, other: int) -> list[str]:
        """What two items have in common, the weightiest first."""
        (ptr, word, weight), _, names = self._index
        own, theirs = (slice(ptr[item], ptr[item + 1]) for item in (one, other))
        both, here, there = np.intersect1d(word[own], word[theirs], return_indices=True)
        return names.take(both[np.argsort(-weight[own][here] * weight[theirs][there])]).to_pylist()

    def _find(self, items: np.ndarray) -> Grid:
        (ptr, word, weight), (word_ptr, holder, theirs), _ = self._index
        row, own = spans(ptr[items], ptr[items + 1])
        first, stop = word_ptr[word[own]], word_ptr[word[own] + 1]
        place, index = spans(first, stop)
        value = weight[own][place] * theirs[index] * (holder[index] != items[row[place]])
        found = Entries(
            row[place], holder[index], value[None], (len(items), self.num_items)
        ).summed()
        old = found.best(found.value[0] * (found.item < self.known), SIZE)
        if self.known == self.num_items:
            return old
        new = found.best(found.value[0] * (found.item >= self.known), SIZE)
        return Grid.beside(old.widened(self.neighbours.item.shape[1] // 2), new)

    @cached_property
    def _index(self) -> tuple[tuple[np.ndarray, ...], tuple[np.ndarray, ...], pa.Array]:
        """The words by item, the items by word, and the words' spellings."""
        (titled, title_words), (described, text_words) = map(_tokens, self.sources)
        words = pa.concat_arrays([title_words, text_words]).dictionary_encode()
        size = len(words.dictionary)
        key = np.concatenate([titled, described]) * size + words.indices.to_numpy()
        key, first = np.unique(key, return_index=True)
        item, word = np.divmod(key, max(size, 1))
        holders = np.bincount(word[item < self.known], minlength=size)
        weight = np.log((self.known + 1) / holders.clip(1))[word]
        weight *= np.where(first < len(titled), 1, _TEXT_WEIGHT)
        weight /= np.sqrt(np.bincount(item, weight**2))[item]
        # A word that most items have says nothing, and one that a single item has joins nothing.
        joins = (holders <= min(MOST_ITEMS, max(2, self.known // 2))) & (np.bincount(word) > 1)
        item, word, weight = (x[joins[word]] for x in (item, word, weight.astype(np.float32)))
        order = word.argsort(kind="stable")
        by_item = np.searchsorted(item, np.arange(self.num_items + 1)), word, weight
        by_word = np.searchsorted(word[order], np.arange(size + 1)), item[order], weight[order]
        return by_item, by_word, words.dictionary


def _tokens(texts: np.ndarray) -> tuple[np.ndarray, pa.Array]:
    """The item and the spelling of every word and pair of words."""
    text = pc.utf8_lower(pa.array(texts, pa.large_string()).fill_null(""))
    text = pc.replace_substring_regex(text, _UNSPACED, r" \1 ")
    lists = pc.split_pattern_regex(text, r"[^\pL\pM\pN]+")
    item, word = pc.list_parent_indices(lists).to_numpy(), lists.flatten()
    filled = pc.invert(pc.match_substring_regex(word, _NO_WORD)).to_numpy(zero_copy_only=False)
    item, word = item[filled].astype(np.int64), word.filter(filled)
    joined = np.flatnonzero(np.diff(item) == 0)
    space = pa.scalar(" ", word.type)
    pair = pc.binary_join_element_wise(word.take(joined), word.take(joined + 1), space)
    return np.concatenate([item, item[joined]]), pa.concat_arrays([word, pair])
