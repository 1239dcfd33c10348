"""How exports spell ids, and the lack of one."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo.io.cells import flags, matches, respelled

# Words that may be a code, such as NA, are marks only in brackets.
_MARK = (
    r"^(?:[(\[<{]?(?:null|nil|none|nan|undefined|unknown|#?n/a|n\.a\.|\\n|not[ _]set)[)\]>}]?"
    r"|[(\[<](?:na|empty|blank|missing|other|unset|(?:data )?deleted|(?:not|no) \w+)[)\]>]"
    r"""|#(?:value|ref|null|num|div/0)!|#name\?|#nv|(?-i:NaT)|""|''|"""
    "[-\u2013\u2014?._]+)$"
)
# No program writes these for a gap. Among names they are names: Nan, or the film "Unknown".
_WORDS = {"unknown", "Unknown", "UNKNOWN", "none", "NONE", "Nil", "NIL", "Nan", "Null"}
_MARK_BYTES, _FEW = 24, 100
_WHOLE = r"(-?(?:0|[1-9]\d*))(?:\.0+|,00?)"
_INTEGER = r"-?\d+([.,]0+)?"
_IRI = r"<(\w+:[^<>\s]+)>"


def find_marks(ids: pa.Array) -> list[str]:
    """Returns the distinct cells that may stand for no value, such as ``NULL``."""
    if len(ids) > _FEW:  # Most are ruled out by a digit or by their length, far faster.
        has_digit = pc.and_not(pc.ascii_is_alnum(ids), pc.ascii_is_alpha(ids))
        short = pc.less(pc.binary_length(ids), _MARK_BYTES)
        ids = ids.filter(pc.and_not(short, has_digit)).unique()
        ids = ids.filter(matches(ids, _MARK))
    return [id_ for id_ in dict.fromkeys(ids.to_pylist()) if id_ and re.match(_MARK, id_, re.I)]


def true_marks(ids: pa.Array, verbatim: frozenset[str]) -> list[str]:
    """`find_marks`, less those held `verbatim`, and less plain words among other words."""
    marks = [mark for mark in find_marks(ids) if mark not in verbatim]
    if _WORDS.isdisjoint(marks) or matches(ids.unique().drop_null(), r"[\d@]").mean() >= 0.5:
        return marks
    return [mark for mark in marks if mark not in _WORDS]


def is_abridged(ids: pa.Array) -> np.ndarray:
    """Marks numbers of which a spreadsheet has kept only the first digits: ``4.00638E+12``."""
    return matches(ids, r"^\d[.,]\d+E\+\d\d$") if _may_hold(ids, b"E+") else np.zeros(0, bool)


def as_integers(ids: pa.Array, part: np.ndarray | None = None) -> pa.Array:
    """Spells ``17.0`` as ``17``, if that is how all the ids are written.

    Args:
        ids: A column of text, which may have a dictionary.
        part: The file of each row. Some files may then have no decimal points at all, as pandas
            writes them only where the column has a gap.
    """
    coded = isinstance(ids, pa.DictionaryArray)
    written = ids.dictionary if coded else ids
    if not _may_hold(written, b".0", b",0") or not re.fullmatch(_INTEGER, ids[0].as_py() or "0"):
        return ids
    if not coded:
        return as_integers(ids.dictionary_encode(), part).dictionary_decode()
    integers = pc.replace_substring_regex(written, f"^{_WHOLE}$", r"\1")
    pointed = pc.not_equal(integers, written).take(ids.indices)
    part = np.zeros(len(ids), bool) if part is None else part
    mixed = np.isin(part[flags(pc.invert(pointed))], np.unique(part[flags(pointed)])).any()
    return ids if mixed or matches(integers, "[.,]").any() else respelled(ids, integers)


def bare(ids: pa.Array) -> pa.Array:
    """Spells ``17.0`` as ``17``, and an IRI without its angle brackets."""
    if not _may_hold(ids, b".0", b",0", b"<"):
        return ids
    return pc.replace_substring_regex(ids, f"^(?:{_WHOLE}|{_IRI})$", r"\1\2")


def _may_hold(text: pa.Array, *signs: bytes) -> bool:
    """Searches the bytes of all cells at once, which rules most columns out in no time."""
    content = text.buffers()[2] if len(text) else None
    return any(re.search(re.escape(sign), content or b"") for sign in signs)
