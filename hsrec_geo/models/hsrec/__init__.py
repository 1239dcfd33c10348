"""HSRec (Yang and Dong, 2022), as printed and with our additions."""

from hsrec_geo.models.hsrec.config import HSRecConfig, HSRecPaperConfig
from hsrec_geo.models.hsrec.model import HSRec

__all__ = ["HSRec", "HSRecConfig", "HSRecPaperConfig"]
