"""The one trainer, and the losses."""

import hsrec_geo.pyg  # noqa: F401

from hsrec_geo.train.fit import fit
from hsrec_geo.train.objective import Objective
from hsrec_geo.train.recipes import train_anew, train_further
from hsrec_geo.train.trainer import Trainer

__all__ = ["Objective", "Trainer", "fit", "train_anew", "train_further"]
