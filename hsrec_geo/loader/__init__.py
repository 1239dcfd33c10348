"""Histories, and batches of them for training and for serving."""

import hsrec_geo.pyg  # noqa: F401

from hsrec_geo.loader.batch import Batch
from hsrec_geo.loader.histories import Events, Histories
from hsrec_geo.loader.negatives import NegativeSampler
from hsrec_geo.loader.query import Query
from hsrec_geo.loader.statistics import Statistics
from hsrec_geo.loader.windows import Lesson, WindowLoader

__all__ = [
    "Batch",
    "Events",
    "Histories",
    "Lesson",
    "NegativeSampler",
    "Query",
    "Statistics",
    "WindowLoader",
]
