"""Retrieval, scores, rules and ranks: the one code behind evaluation and serving."""

from typing import TYPE_CHECKING

from hsrec_geo.lazy import lazy_names
from hsrec_geo.ranking.rules import EXCLUDED

if TYPE_CHECKING:
    from hsrec_geo.ranking.order import ranks, top_k
    from hsrec_geo.ranking.ranker import Ranker

__getattr__ = lazy_names(__name__, order="ranks top_k", ranker="Ranker")
