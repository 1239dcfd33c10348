"""Reads RDF in the form of N-Triples."""

import codecs
import re

import pyarrow as pa

from hsrec_geo.errors import InputError
from hsrec_geo.io.cells import TEXT

_FIRST_TRIPLE = re.compile(rb"(?:\s|#.*)*+(?:<[^>\s]*+>|_:\S++)[ \t]*<[^>\s]*+>.+\.[ \t]*[\r\n]")


def is_ntriples(start: bytes, name: str) -> bool:
    """Goes by the file's name or, as a pipe has none, by its first line."""
    return bool(re.search(r"\.nt(\.\w+)?$", name, re.IGNORECASE) or _FIRST_TRIPLE.match(start))


def read_ntriples(content: bytes, name: str) -> pa.Table:
    """Returns the text columns ``head``, ``relation`` and ``tail``.

    An entity goes by its IRI, and a relation by the last word of its own. A literal reads
    ``label:Ann Lee``, so that it cannot pass for an item.
    """
    try:
        from pyoxigraph import BlankNode, Literal, RdfFormat, parse
    except ImportError:
        raise InputError(f"{name}: N-Triples needs pyoxigraph: pip install pyoxigraph") from None

    def spell(term: object, relation: str) -> str:
        if isinstance(term, Literal):
            return f"{relation}:{term.value}"
        return str(term) if isinstance(term, BlankNode) else getattr(term, "value", str(term))

    heads, relations, tails = [], [], []
    try:
        for fact in parse(content.removeprefix(codecs.BOM_UTF8), RdfFormat.N_TRIPLES, lenient=True):
            relation = fact.predicate.value.rstrip("/#").rpartition("/")[2].rpartition("#")[2]
            heads.append(spell(fact.subject, relation))
            relations.append(relation)
            tails.append(spell(fact.object, relation))
    except SyntaxError as error:
        raise InputError(f"{name} is not N-Triples: {error.msg}") from None
    columns = {"head": heads, "relation": relations, "tail": tails}
    return pa.table({role: pa.array(ids, TEXT) for role, ids in columns.items()})
