"""The one training loop, and the losses."""

from hsrec_geo.train.fit import fit
from hsrec_geo.train.loop import EpochRecord, Outcome
from hsrec_geo.train.objective import Objective

__all__ = ["EpochRecord", "Objective", "Outcome", "fit"]
