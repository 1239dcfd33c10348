"""Metrics and protocols."""

from hsrec_geo.evaluation.cases import Cases
from hsrec_geo.evaluation.evaluator import Examination, Ranks, evaluate, examine, rank_targets
from hsrec_geo.evaluation.metrics import CUTOFFS, summarise, user_metrics
from hsrec_geo.evaluation.negatives import sample_negatives
from hsrec_geo.evaluation.significance import against_best

__all__ = [
    "CUTOFFS",
    "Cases",
    "Examination",
    "Ranks",
    "against_best",
    "evaluate",
    "examine",
    "rank_targets",
    "sample_negatives",
    "summarise",
    "user_metrics",
]
