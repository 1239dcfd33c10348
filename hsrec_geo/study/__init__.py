"""Experiments on one split: comparing models, searching settings, and exporting the evidence."""

from hsrec_geo.study.comparing import compare
from hsrec_geo.study.comparison import Comparison
from hsrec_geo.study.export import check_export, export_evaluation
from hsrec_geo.study.trials import Search, Trial
from hsrec_geo.study.tuning import tune
from hsrec_geo.study.verdict import Verdict

__all__ = [
    "Comparison",
    "Search",
    "Trial",
    "Verdict",
    "check_export",
    "compare",
    "export_evaluation",
    "tune",
]
