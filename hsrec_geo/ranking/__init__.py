"""Scores, the seen filter, top-k and ranks: the one code behind evaluation and serving."""

from hsrec_geo.ranking.order import EXCLUDED, ranks, top_k
from hsrec_geo.ranking.ranker import Ranker
