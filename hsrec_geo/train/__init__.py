"""The one trainer, and the losses."""

import hsrec_geo.pyg

from hsrec_geo.train.fit import fit
from hsrec_geo.train.objective import Objective
from hsrec_geo.train.recipes import train_anew, train_further
from hsrec_geo.train.trainer import Trainer
