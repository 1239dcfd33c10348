"""The graph, its vocabularies and its statistics."""

import hsrec_geo.pyg

from hsrec_geo.data.corpus import Corpus
from hsrec_geo.data.facts import Facts, fact_types
from hsrec_geo.data.features import Features
from hsrec_geo.data.graphs import adopt_graph
from hsrec_geo.data.interactions import INTERACT, Interactions, encode_events
from hsrec_geo.data.parts import Parts
from hsrec_geo.data.summary import summarise
from hsrec_geo.data.vocabulary import Vocabulary

__all__ = ["Corpus"]
