"""Finds items by their ids or their titles."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo.data import Corpus
from hsrec_geo.errors import InputError
from hsrec_geo.io.cells import flags
from hsrec_geo.io.sources import is_table
from hsrec_geo.serving import Ids, item_numbers
from hsrec_geo.serving.lists import as_ids

_LISTED = 5


def find_items(corpus: Corpus, items: Ids) -> list[int]:
    """The numbers of these distinct items. What is no id may be the title of one item."""
    if not is_table(items):
        given = as_ids(items)
        known = zip(given, corpus.items.indices(given) >= 0, strict=True)
        items = [text if is_id else _id_of(corpus, text) for text, is_id in known]
        items = items[0] if len(items) == 1 else items
    return list(dict.fromkeys(item_numbers(corpus, items).tolist()))


def _id_of(corpus: Corpus, text: str) -> str:
    """A title as written, or else in any case and spacing, or else without its ``(1995)``."""
    words = r"\s+".join(map(re.escape, text.split()))
    titles = pa.array(corpus.titles, pa.large_string()).fill_null("")
    holds = pc.match_substring_regex(titles, words, ignore_case=True)
    like = np.flatnonzero(flags(holds)).tolist()
    if not words or not like:
        return text
    for pattern in (re.escape(text), rf"(?i)\s*{words}\s*", rf"(?i)\s*{words}\s*\(\d{{4}}\)\s*"):
        found = [item for item in like if re.fullmatch(pattern, corpus.titles[item])]
        if len(found) == 1:
            return str(corpus.items.ids(found[0]))
        if found:
            raise InputError(f'"{text}" names several items, so give an id: {_list(corpus, found)}')
    raise InputError(f'unknown item "{text}". Titles like it: {_list(corpus, like)}')


def _list(corpus: Corpus, items: list[int]) -> str:
    shown = "; ".join(f'{corpus.items.ids(i)} is "{corpus.titles[i]}"' for i in items[:_LISTED])
    return f"{shown}; and {len(items) - _LISTED:,} more" if len(items) > _LISTED else shown
