"""Scores, the seen filter, top-k and ranks: the one code behind evaluation and serving."""

from hsrec_geo.ranking.order import ranks, top_k
from hsrec_geo.ranking.ranker import Ranker
from hsrec_geo.ranking.rules import EXCLUDED
