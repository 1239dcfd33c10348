"""How exports spell ids, and the lack of one."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hsrec_geo.io.cells import flags, matches

# Words that may be a name or a code, such as NA and Nat, are marks only in brackets.
_MARK = (
    r"^(?:[(\[<{]?(?:null|nil|none|nan|undefined|unknown|#?n/a|n\.a\.|\\n|not[ _]set)[)\]>}]?"
    r"|[(\[<](?:na|empty|blank|missing|other|unset|(?:data )?deleted|(?:not|no) \w+)[)\]>]"
    r"""|#(?:value|ref|null|num|div/0)!|#name\?|#nv|(?-i:NaT)|""|''|[-\x{2013}\x{2014}?._]+)$"""
)
_MARK_BYTES = 24
_WHOLE = r"(-?(?:0|[1-9]\d*))(?:\.0+|,00?)"
_IRI = r"<(\w+:[^<>\s]+)>"


def find_marks(ids: pa.Array) -> pa.Array:
    """Returns the distinct cells that stand for no value, such as ``NULL`` and ``(not set)``."""
    # Most ids are ruled out by a digit or by their length, far faster than by the pattern.
    has_digit = pc.and_not(pc.ascii_is_alnum(ids), pc.ascii_is_alpha(ids))
    if not has_digit.false_count:
        return ids[:0]
    others = ids.filter(pc.and_not(pc.less(pc.binary_length(ids), _MARK_BYTES), has_digit)).unique()
    return others.filter(matches(others, _MARK))


def is_abridged(ids: pa.Array) -> np.ndarray:
    """Marks numbers of which a spreadsheet has kept only the first digits: ``4.00638E+12``."""
    maybe = flags(pc.match_substring(ids, "+"))
    return matches(ids, r"^\d[.,]\d+E\+\d\d$") if maybe.any() else maybe


def as_integers(ids: pa.Array, part: np.ndarray | None = None) -> pa.Array:
    """Spells ``17.0`` as ``17``, if that is how all the ids are written.

    Args:
        ids: A column of text.
        part: The file of each row. Some files may then have no decimal points at all, as pandas
            writes them only where the column has a gap.
    """
    pointed = flags(pc.match_substring(ids, "."))
    pointed = pointed if pointed.any() else flags(pc.match_substring(ids, ",0"))
    if not pointed.any() or not matches(ids.slice(pointed.argmax(), 1), f"^{_WHOLE}$")[0]:
        return ids
    plain = flags(ids.is_valid()) & ~pointed
    mixed = plain.any() if part is None else np.isin(part[plain], np.unique(part[pointed])).any()
    if mixed:
        return ids
    encoded = ids.dictionary_encode()
    integers = pc.replace_substring_regex(encoded.dictionary, f"^{_WHOLE}$", r"\1")
    return ids if matches(integers, "[.,]").any() else integers.take(encoded.indices)


def bare(ids: pa.Array) -> pa.Array:
    """Spells ``17.0`` as ``17``, and an IRI without its angle brackets."""
    if not any(pc.match_substring(ids, sign).true_count for sign in (".0", ",0", "<")):
        return ids
    return pc.replace_substring_regex(ids, f"^(?:{_WHOLE}|{_IRI})$", r"\1\2")
