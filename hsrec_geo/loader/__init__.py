"""Histories, and batches of them for training and for serving."""

from hsrec_geo.loader.batch import Batch
from hsrec_geo.loader.histories import Events, Histories
from hsrec_geo.loader.negatives import NegativeSampler
from hsrec_geo.loader.statistics import Statistics
from hsrec_geo.loader.windows import Lesson, WindowLoader

__all__ = [
    "Batch",
    "Events",
    "Histories",
    "Lesson",
    "NegativeSampler",
    "Statistics",
    "WindowLoader",
]
