"""Spells film titles so that MovieLens' and IMDb's can be compared."""

import html
import re

import pyarrow as pa
import pyarrow.compute as pc

_YEAR = re.compile(r"\((\d{4})(?:[-\u2013]\d*)?\)(?!.*\(\d{4})")
_BRACKETED = re.compile(r"\((?:a\.?k\.?a\.? )?([^()]*)\)")
_LATE_ARTICLE = re.compile(
    r"^(.+), (the|an?|l[ae]s?|l'|los?|el|il?|gli|un[eao]?|de[nrt]?|die|das|eine?|en|het|os?|as)"
    r"(?=:|$)",
    re.IGNORECASE,
)
# What Unicode does not take apart into a plain letter and an accent.
_SPELLED = {"&": "and", "ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d"}


def parse_title(title: str) -> tuple[list[str], int | None]:
    """Returns the names that a title gives a film, and its year.

    Example:
        >>> parse_title("Tin Drum, The (Blechtrommel, Die) (1979)")[0][:2]
        ['The Tin Drum', 'Die Blechtrommel']
    """
    title = html.unescape(title)
    year = _YEAR.search(title)
    whole = title[: year.start()] if year else title
    # Brackets may hold another title, or be part of the only one: "(500) Days of Summer".
    written = [
        name.strip() for name in (_BRACKETED.sub("", whole), *_BRACKETED.findall(whole), whole)
    ]
    names = [_LATE_ARTICLE.sub(r"\2 \1", name) for name in written] + written
    return list(dict.fromkeys(filter(None, names))), int(year[1]) if year else None


def title_keys(titles: pa.Array) -> pa.Array:
    """Reduces titles to their letters and digits, without case or accents."""
    keys = pc.utf8_lower(pc.utf8_normalize(titles, "NFKD"))
    for sign, letters in _SPELLED.items():
        keys = pc.replace_substring(keys, sign, letters)
    keys = pc.replace_substring_regex(keys, r"[^\pL\pN]+", "")
    return pc.if_else(pc.equal(keys, ""), titles, keys)  # A film may be called "$".
