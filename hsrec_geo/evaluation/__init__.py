"""Metrics and protocols."""

import hsrec_geo.pyg

from hsrec_geo.evaluation.cases import Cases
from hsrec_geo.evaluation.evaluator import Ranks, Result, evaluate, rank_held_out, rank_targets
from hsrec_geo.evaluation.fairness import check_fair, check_held_out
from hsrec_geo.evaluation.metrics import CUTOFFS, summarise, user_metrics
from hsrec_geo.evaluation.negatives import sample_negatives
from hsrec_geo.evaluation.significance import against_best
