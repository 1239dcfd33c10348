"""Why an item was recommended: as data, in words and as a page."""

from typing import TYPE_CHECKING

from hsrec_geo.explain.explanation import Explanation, PastEvent
from hsrec_geo.explain.path import AttendedPath, GraphPath, Node, Relation, ScoredPath
from hsrec_geo.explain.reasons import Reason
from hsrec_geo.lazy import lazy_names

if TYPE_CHECKING:
    from hsrec_geo.explain.report import Report

__all__ = [
    "AttendedPath",
    "Explanation",
    "GraphPath",
    "Node",
    "PastEvent",
    "Reason",
    "Relation",
    "Report",
    "ScoredPath",
]

__getattr__ = lazy_names(__name__, report="Report")
