"""The graph, its vocabularies and its statistics."""

from typing import TYPE_CHECKING

from hsrec_geo.data.events import INTERACT, EventArrays, encode_events
from hsrec_geo.data.facts import Facts, fact_types
from hsrec_geo.data.records import Records
from hsrec_geo.data.vocabulary import Vocabulary
from hsrec_geo.lazy import lazy_names

if TYPE_CHECKING:
    from hsrec_geo.data.corpus import Corpus
    from hsrec_geo.data.features import Features
    from hsrec_geo.data.graphs import adopt_graph
    from hsrec_geo.data.interactions import Interactions
    from hsrec_geo.data.parts import Parts
    from hsrec_geo.data.summary import summarise

__all__ = ["Corpus"]

__getattr__ = lazy_names(
    __name__,
    corpus="Corpus",
    features="Features",
    graphs="adopt_graph",
    interactions="Interactions",
    parts="Parts",
    summary="summarise",
)
