"""What a log and a catalogue say without any training: trends, and each item's neighbours.

All of it is NumPy, takes memory linear in the events, and can be read as of any time.
"""

from hsrec_geo.counts.counts import Counts
from hsrec_geo.counts.entries import Entries
from hsrec_geo.counts.log import Log

__all__ = ["Counts", "Entries", "Log"]
