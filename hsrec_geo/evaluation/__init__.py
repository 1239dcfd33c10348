"""Metrics and protocols."""

from hsrec_geo.evaluation.cases import Cases
from hsrec_geo.evaluation.evaluator import Ranks, evaluate, rank_targets
from hsrec_geo.evaluation.metrics import CUTOFFS, summarise, user_metrics
from hsrec_geo.evaluation.negatives import sample_negatives

__all__ = [
    "CUTOFFS",
    "Cases",
    "Ranks",
    "evaluate",
    "rank_targets",
    "sample_negatives",
    "summarise",
    "user_metrics",
]
